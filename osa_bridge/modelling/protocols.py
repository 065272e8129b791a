"""The two ways to run the study: as the paper did, and without leaks."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Protocol:
    leak_free: bool
    """Learn imputation, scaling, levels and cut-offs from each training set alone."""
    folds: int
    criterion: Literal["accuracy", "brier"]
    procedure: dict[str, str]
    """Sentences for the methods paragraph, each after the ids of the methods that it is about."""

    def sentences(self, methods: Collection[str]) -> tuple[str, ...]:
        return tuple(
            sentence
            for about, sentence in self.procedure.items()
            if not about or any(method in methods for method in about.split())
        )


SEARCH_ROWS = 2_500
"""The standard protocol tunes on a stratified sample of about this many training rows."""

_LASSO = (
    "The lasso's penalty was the largest within one standard error of the least deviance, "
    "cross-validated on training rows."
)

PROTOCOLS = {
    "paper": Protocol(
        leak_free=False,
        folds=10,
        criterion="accuracy",
        procedure={
            "": "Any blanks were imputed once, on all subjects and without the outcome, so test "
            "subjects informed the imputation. MissForest served the numeric methods. Nominal "
            "items entered as integer codes, and no input was scaled.",
            "gnb tan shnb": "Predictive mean matching imputed for the Bayesian methods.",
            "dt nnet svm knn": "Searched parameters were chosen for accuracy by cross-validation "
            "of up to 10 folds on training rows.",
            "lasso": _LASSO,
        },
    ),
    "standard": Protocol(
        leak_free=True,
        folds=5,
        # Accuracy cannot tell candidates apart when cases are rare.
        criterion="brier",
        procedure={
            "": "Models for imputing any blanks were learned from each training set without the "
            "outcome, then frozen and applied to each test subject separately. MissForest served "
            "the numeric methods, for which nominal items entered as indicators.",
            "gnb tan shnb": "Predictive mean matching imputed for the Bayesian methods.",
            "nnet svm knn": "Scaling was learned from training rows.",
            "tan shnb": "For the Bayesian networks, continuous inputs were split at their "
            "training median.",
            "dt nnet svm knn shnb": "Searched parameters were chosen for the Brier score by "
            "cross-validation of up to 5 folds on training rows, or on a stratified sample of "
            f"about {SEARCH_ROWS:,} of them where there were more.",
            "svm": "The support vector machine was tuned for AUC instead.",
            "lasso": _LASSO,
        },
    ),
}
