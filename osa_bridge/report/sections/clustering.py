"""The section on clustering."""

from osa_bridge.report.blocks import Block, Heading, Note, Section
from osa_bridge.report.sections import projections, scores
from osa_bridge.report.view import RunView

INTRODUCTION = (
    "A clustering sorts the subjects into two groups by their answers alone. If the groups turn "
    "out to be the cases and the controls, the answers carry the outcome in their very shape. "
    "Where a method finds more than two clusters, the largest is set against the rest."
)
BEST_CASE = (
    "These results are a best case. The true outcome chose each method's "
    "parameters and which group to call the cases, and the same subjects were then scored. They "
    "cannot be compared with a classifier's results on test subjects."
)
WITHOUT_LABELS = (
    "The outcome played no part in these clusterings. Answers were scaled to run from 0 to 1, "
    "parameters were chosen by silhouette, and the group with the higher mean answer is called "
    "the cases. The adjusted Rand index does not depend on that naming."
)


def section(view: RunView) -> Section:
    if not (subsets := view.subsets("clusterings")):
        return Section("Clustering", [])
    results = scores.results(view)
    embedded, measured = view.subsets("distance_matrices"), view.subsets("distance_histograms")
    blocks: list[Block] = [
        INTRODUCTION,
        *view.two_groups,
        WITHOUT_LABELS if view.settings.leak_free else Note(BEST_CASE),
        *(scores.ari_table(view, results, subset) for subset in subsets),
        *(projections.grades_figure(view, subset) for subset in embedded if view.graded),
        *(projections.kernel_pca_figure(view, subset) for subset in embedded),
        Heading("Distances and parameters"),
        *(projections.matrix_figure(view, subset) for subset in embedded),
        *([projections.histogram_figure(view, measured)] if measured else []),
        *scores.parameter_tables(view, results),
        *(scores.distance_table(view, results, subset) for subset in subsets),
    ]
    return Section("Clustering", blocks)
