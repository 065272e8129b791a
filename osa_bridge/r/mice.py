"""Chained predictive mean matching by mice."""

import re

import numpy as np

from osa_bridge.estimators.base import Floats
from osa_bridge.estimators.mice import BaseMice
from osa_bridge.estimators.seeds import Seed, lasting_seed, resolve_seed
from osa_bridge.r.base import REstimator

_EVENTS = {
    "constant": "mice set {out} aside as constant.",
    "collinear": "mice set {out} aside as collinear with another column.",
    "sampled": "The blanks of {out} took random observed values, as mice did not fill them.",
}
_OTHER_EVENT = "mice logged, while imputing {dep}: {out}"


class Mice(REstimator, BaseMice):
    """`mice::mice(m = 1, method = "pmm")`. No blank is left, and mice's events are in `notes_`.

    mice keeps no model. So `transform` runs it again on the training rows, which this object
    therefore holds, with the new rows appended under `ignore=`. The new rows inform no regression
    and are never donors, but they share one random stream: a row's imputed values depend on which
    other rows come with it. `osa_bridge.native.Mice` completes each row on its own.
    """

    _package = "mice"

    def _fit(self, X: Floats) -> Floats:
        seed = resolve_seed(self.random_state)
        self.training_rows_, self.seed_ = X, lasting_seed(seed)
        self.predictors_ = self.predictors(X)
        return self._impute(X, seed)

    def _complete(self, X: Floats) -> Floats:
        if not np.isnan(X).any():
            return X
        return self._impute(np.vstack([self.training_rows_, X]), self.seed_)[-len(X) :]

    def _impute(self, X: Floats, seed: Seed) -> Floats:
        result = self._call(
            "impute_mice",
            X,
            predictors=self.predictors_.astype(np.float64),
            ignore=np.arange(len(X)) >= len(self.training_rows_),
            maxit=self.maxit,
            donors=self.donors,
            ridge=self.ridge,
            seed=seed,
        )
        if events := result["events"]:
            for dep, kind, out in zip(events["dep"], events["meth"], events["out"], strict=True):
                note = _EVENTS.get(kind, _OTHER_EVENT).format(dep=dep, out=out)
                self._note(re.sub(r"\bV(\d+)\b", lambda v: self._column_name(int(v[1]) - 1), note))
        return np.ascontiguousarray(result["completed"])
