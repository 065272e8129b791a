"""The sentences that say how a run imputed, scaled and tuned."""

from osa_bridge.modelling.design import SEARCH_ROWS
from osa_bridge.modelling.registry import classifiers, method_for
from osa_bridge.results.manifest import CONFIDENCE, Settings
from osa_bridge.wording import listed


def procedure(settings: Settings) -> tuple[str, ...]:
    methods = list(map(method_for, classifiers(settings.methods)))
    encodings = {method.encoding for method in methods}
    searched = any(method.tuned and not method.settled for method in methods)
    for_auc = [method.label for method in methods if method.tuned_for_auc]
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
            f"The AUC took its place for {listed(for_auc)}.": bool(for_auc),
            "Each model's risks were calibrated by logistic regression on its cross-validated "
            "training scores, with the slope shrunk by 1 - 1/chi-square.": True,
            "The screening cut was the highest of the cases' cross-validated risks that reaches "
            f"the sensitivity with {CONFIDENCE:.0%} confidence.": True,
            "Each split selected the method and inputs with the best cross-validated AUC on its "
            "training rows, and that choice was scored on its test rows.": not settings.primary,
        }
    matching = "Predictive mean matching imputed for the Bayesian methods."
    sentences[matching] = not encodings.isdisjoint({"mixed", "levels"})
    own = [method.sentence if settings.leak_free else method.paper_sentence for method in methods]
    sentences |= {sentence: bool(sentence) for sentence in own}
    return tuple(sentence for sentence, applies in sentences.items() if applies)
