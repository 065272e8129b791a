"""The sentences that say how a run imputed, scaled and tuned."""

from osa_bridge.modelling import grids
from osa_bridge.modelling.registry import method_for
from osa_bridge.modelling.tuning import SEARCH_ROWS
from osa_bridge.results.manifest import Settings


def procedure(settings: Settings) -> tuple[str, ...]:
    methods = [m for m in map(method_for, settings.methods) if m.kind == "classifier"]
    encodings = {method.encoding for method in methods}
    searched = any(method.grid is not grids.no_search for method in methods)
    sentences = {
        "Any blanks were imputed once, on all subjects and without the outcome, so test subjects "
        "informed the imputation. MissForest served the numeric methods. Nominal items entered as "
        "integer codes, and no input was scaled.": True,
        "Searched parameters were chosen for accuracy by cross-validation of up to 10 folds on "
        "training rows.": searched,
    }
    if settings.leak_free:
        sentences = {
            "Models for imputing any blanks were learned from each training set without the "
            "outcome, then frozen and applied to each test subject separately. MissForest served "
            "the numeric methods, for which nominal items entered as indicators.": True,
            "Scaling was learned from training rows.": "scaled" in encodings,
            "For the Bayesian networks, continuous inputs were split at their training "
            "median.": "levels" in encodings,
            "Searched parameters were chosen for the Brier score by cross-validation of up to 5 "
            f"folds on training rows, or on a stratified sample of about {SEARCH_ROWS:,} of them "
            "where there were more.": searched,
            **{f"The {m.label} was tuned for AUC.": not m.scores_are_risks for m in methods},
        }
    matching = "Predictive mean matching imputed for the Bayesian methods."
    sentences[matching] = not encodings.isdisjoint({"mixed", "levels"})
    sentences |= {method.sentence: bool(method.sentence) for method in methods}
    return tuple(sentence for sentence, applies in sentences.items() if applies)
