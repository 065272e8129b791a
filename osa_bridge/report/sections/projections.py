"""The subjects in a plane, and the distances between them."""

from functools import partial
from itertools import cycle
from math import ceil

import numpy as np
import pandas as pd

from osa_bridge.report import style
from osa_bridge.report.blocks import HALF, Axes, Block, Canvas, Figure
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import GROUPS

NAMED_PER_DIRECTION = 3
# A line that is neither clipped nor shortened is far quicker to draw.
_LEADER = {"arrowstyle": "-", "color": style.SKY, "lw": 0.6, "relpos": (0, 0.5)}
_LEADER |= {"patchA": None, "shrinkA": 0, "shrinkB": 0}
_TWO_GROUPS = {1: GROUPS["positive"], 0: GROUPS["negative"]}


def _marker_size(points: int) -> float:
    return float(np.clip(3000 / points, 3, 18))


def _legend_scale(points: int) -> float:
    return 5 / _marker_size(points) ** 0.5


def _subjects(axes: Axes, xy: np.ndarray, codes: np.ndarray, names: dict[int, str]) -> None:
    """The smaller group goes on top, where it cannot be buried."""
    looks = zip(names.items(), style.class_colours(len(names)), cycle(style.MARKERS), strict=False)
    for (code, name), colour, marker in looks:
        chosen = codes == code
        axes.scatter(
            xy[chosen, 0],
            xy[chosen, 1],
            s=_marker_size(len(xy)),
            color=colour,
            marker=marker,
            linewidths=0,
            label=name,
            zorder=3 - chosen.mean(),
            rasterized=len(xy) > 1000,
        )


def _draw_singular_vectors(
    loadings: pd.DataFrame, xy: np.ndarray, truth: np.ndarray, names: dict[int, str], canvas: Canvas
) -> None:
    top, bottom = canvas.subplots(2)
    gap = loadings["difference"].abs()
    dots = top.scatter(
        loadings["x"], loadings["y"], 22, gap, cmap="Greys", vmin=0, edgecolors=style.GREY, lw=0.5
    )
    canvas.colorbar(dots, label="Gap between the groups' means", location="left", pad=0.01)
    extremes = [loadings["x"], loadings["y"], -loadings["y"], gap]
    named = pd.concat([values.nlargest(NAMED_PER_DIRECTION) for values in extremes]).index.unique()
    # Names stand in a column beside the plot, in the order of their points, so none can collide.
    for place, row in enumerate(loadings.loc[named].sort_values("y").to_dict("records")):
        top.annotate(
            " " + style.shorten(row["variable"], 44),
            (row["x"], row["y"]),
            (1.03, (place + 0.5) / len(named)),
            textcoords="axes fraction",
            va="center",
            size=8,
            arrowprops=_LEADER,
        )
    _subjects(bottom, xy, truth, names)
    bottom.legend(loc="center left", bbox_to_anchor=(1.02, 0.5), markerscale=_legend_scale(len(xy)))
    for axes, title in ((top, "Symptom space"), (bottom, "Respondent space")):
        axes.set(title=title, xlabel="First singular vector", ylabel="Second singular vector")
        axes.locator_params(nbins=5)


def singular_vector_exhibits(view: RunView, subsets: list[str]) -> list[Block]:
    subset = subsets[0]
    loadings = view.rows("loadings", subset=subset)
    subjects = view.rows("embeddings", method=view.author("loadings"), subset=subset)
    squares = view.rows("singular_values", subset=subset)["value"].to_numpy() ** 2
    figure = Figure(
        "svd",
        f"Singular value decomposition ({subset})",
        "Above, each dot is a variable, darker where the mean answers of cases and controls differ "
        "more; the outermost and darkest are named. Below, each mark is a subject: where the "
        "kinds mix, these two directions cannot tell them apart. Answers are scaled to run from 0 "
        "to 1 and are not centred, so the first direction mostly follows how high they are. The "
        f"two hold {squares[:2].sum() / (squares.sum() or 1):.0%} of the sum of squares.",
        partial(
            _draw_singular_vectors,
            loadings.assign(variable=loadings["variable"].map(view.short_label)),
            subjects[["x", "y"]].to_numpy(),
            view.cohort.outcome[subjects["subject"]].to_numpy(),
            view.classes,
        ),
        size=(9, 7),
        subset=subset,
    )
    return [figure]


def _draw_labellings(xy: np.ndarray, labellings: dict[str, np.ndarray], canvas: Canvas) -> None:
    across = min(len(labellings), 3)
    for place, (title, positive) in enumerate(labellings.items()):
        axes = canvas.add_subplot(ceil(len(labellings) / across), across, place + 1)
        _subjects(axes, xy, positive, _TWO_GROUPS)
        axes.set(title=title, xticks=[], yticks=[])
    canvas.legend(
        *axes.get_legend_handles_labels(),
        loc="outside upper center",
        ncols=2,
        markerscale=_legend_scale(len(xy)),
    )


def kernel_pca_figure(view: RunView, subset: str) -> Figure:
    subjects = view.rows("embeddings", method=view.author("distance_matrices"), subset=subset)
    labellings = {"True outcome": subjects["truth"].to_numpy()}
    for fit in view.rows("clusterings", subset=subset, headline=True).to_dict("records"):
        calls = view.rows(
            "predictions", subset=subset, method=fit["method"], variant=fit["variant"]
        )
        title = view.label(fit["method"])
        title += "" if fit["informative"] else " (uninformative)"
        labellings[title] = calls.set_index("subject")["predicted"][subjects["subject"]].to_numpy()
    return Figure(
        "kernel pca",
        f"The clusterings in kernel PCA coordinates ({subset})",
        "Every panel places the subjects by their first two kernel principal components, so "
        "subjects with like answers lie close. The first is coloured by the true outcome and the "
        "others by what a clustering calls each subject: a good one looks like the first."
        + view.sampling(len(subjects)),
        partial(_draw_labellings, subjects[["x", "y"]].to_numpy(), labellings),
        size=(9, 0.5 + 2.6 * ceil(len(labellings) / 3)),
        subset=subset,
    )


def _draw_grades(xy: np.ndarray, grades: np.ndarray, names: dict[int, str], canvas: Canvas) -> None:
    axes = canvas.add_subplot(xticks=[], yticks=[])
    _subjects(axes, xy, grades, names)
    canvas.legend(loc="outside upper center", ncols=3, markerscale=_legend_scale(len(xy)))


def grades_figure(view: RunView, subset: str) -> Figure:
    subjects = view.rows("embeddings", method=view.author("distance_matrices"), subset=subset)
    grades = view.cohort.outcome[subjects["subject"]].to_numpy()
    return Figure(
        "kernel pca grades",
        f"The grades in kernel PCA coordinates ({subset})",
        "Subjects with like answers lie close. Where the grades mix, their answers are alike."
        + view.sampling(len(subjects)),
        partial(_draw_grades, subjects[["x", "y"]].to_numpy(), grades, view.classes),
        size=(HALF, 3.8),
        subset=subset,
    )


def _draw_matrices(
    points: np.ndarray, matrices: dict[str, np.ndarray], controls: int, canvas: Canvas
) -> None:
    first, *others = canvas.subplots(2, 2).flat
    x, y, density = points[points[:, 2].argsort()].T
    dots = first.scatter(x, y, _marker_size(len(x)), density, linewidths=0)
    first.set(title="Sample density in kernel PCA coordinates", xticks=[], yticks=[])
    canvas.colorbar(dots).ax.locator_params(nbins=4)
    for axes, (metric, matrix) in zip(others, matrices.items(), strict=True):
        image = axes.imshow(matrix, interpolation="none", aspect="auto", vmin=0)
        canvas.colorbar(image).ax.locator_params(nbins=4)
        middles = (controls - 1) / 2, (controls + len(matrix) - 1) / 2
        names = GROUPS["negative"], GROUPS["positive"]
        axes.set_title(f"{metric.capitalize()} distance")
        axes.set_xticks(middles, names)
        axes.set_yticks(middles, names, rotation=90, va="center")
        axes.tick_params(length=0)
        axes.axhline(controls - 0.5, color="white", linewidth=0.8)
        axes.axvline(controls - 0.5, color="white", linewidth=0.8)


def matrix_figure(view: RunView, subset: str) -> Figure:
    subjects = view.rows("embeddings", method=view.author("distance_matrices"), subset=subset)
    cells = view.rows("distance_matrices", subset=subset)
    truth = cells.groupby("row")["row_truth"].first()
    matrices = {}
    for metric, rows in cells.groupby("variant", sort=False):
        matrix = matrices[str(metric)] = np.zeros((len(truth), len(truth)))
        matrix[rows["row"], rows["column"]] = matrix[rows["column"], rows["row"]] = rows["distance"]
    points = subjects[["x", "y", "density"]].to_numpy()
    part = f" The matrices show a seeded random {len(truth)} of the subjects."
    return Figure(
        "density and distances",
        f"Sample density and distance matrices ({subset})",
        "Lighter means higher. Density is 1 over the Euclidean distance to the tenth nearest "
        "subject. In each matrix a cell is the distance between two subjects, with controls "
        "first and each group ordered from dense to sparse: a dark block is a group whose "
        "answers are alike."
        + view.sampling(len(subjects))
        + (part if len(truth) < len(subjects) else ""),
        partial(_draw_matrices, points, matrices, int((truth == 0).sum())),
        size=(9, 7),
        subset=subset,
    )


def _draw_histograms(bins: pd.DataFrame, subsets: list[str], canvas: Canvas) -> None:
    distances = bins["variant"].unique()
    grid = canvas.subplots(len(subsets), len(distances), squeeze=False)
    for row, subset in zip(grid, subsets, strict=True):
        for axes, metric in zip(row, distances, strict=True):
            rows = bins[(bins["subset"] == subset) & (bins["variant"] == metric)]
            axes.stairs(rows["pairs"], [0, *rows["high"]], fill=True, color=style.GREEN)
            axes.set_yticks([])
            axes.locator_params(axis="x", nbins=3)
        row[0].set_ylabel(style.wrap(subset, 16))
    for axes, name in zip(grid[0], distances, strict=True):
        axes.set_title(name.capitalize())


def histogram_figure(view: RunView, subsets: list[str]) -> Figure:
    return Figure(
        "distance distributions",
        "Distributions of the distances",
        "How many pairs of subjects lie at each distance. Two well separated groups would give two "
        "humps, and one hump suggests a single cloud. A bar at zero is pairs that the distance "
        "cannot tell apart, and a spike at 1 is mostly pairs in which one subject gave the same "
        "score throughout. DBSCAN's radius is searched among the quantiles of these distributions."
        + view.sampling(view.rows("clusterings")["subjects"].max()),
        partial(_draw_histograms, view.rows("distance_histograms"), subsets),
        size=(9, 0.6 + 1.4 * len(subsets)),
    )
