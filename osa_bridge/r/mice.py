"""Multiple imputation and pooling by mice."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from osa_bridge.estimators import pooling
from osa_bridge.estimators.base import Floats
from osa_bridge.estimators.mice import BaseMice, alphabetical_ranks
from osa_bridge.estimators.seeds import Seed
from osa_bridge.r import session
from osa_bridge.r.base import REstimator

_EVENTS = {
    "constant": "mice set {out} aside as constant.",
    "collinear": "mice set {out} aside as collinear with another column.",
    "sampled": "The blanks of {out} took random observed values, as mice did not fill them.",
}
_OTHER_EVENT = "mice logged, while imputing {dep}: {out}"
# A column's name in R, and what a design matrix adds to it for one contrast.
_TERM = re.compile(r"\bV(\d+)(L\d+|\.[LQC]|\^\d+)?")


class Mice(REstimator, BaseMice):
    __doc__ = BaseMice.__doc__

    _package = "mice"

    def _impute(self, X: Floats, seed: Seed) -> list[Floats]:
        self.training_rows_ = X
        return self._run(X, self.m, seed)

    def _complete(self, X: Floats) -> Floats:
        # mice keeps no model, so it runs again with the new rows appended under `ignore=`.
        if not np.isnan(X).any():
            return X
        return self._run(np.vstack([self.training_rows_, X]), 1, self.seed_)[0][-len(X) :]

    def _run(self, X: Floats, m: int, seed: Seed) -> list[Floats]:
        result = self._call(
            "impute_mice",
            self._frame(X),
            method=np.array(self.method_),
            predictors=self.predictors_.astype(np.float64),
            ignore=np.arange(len(X)) >= len(self.training_rows_),
            m=m,
            maxit=self.maxit,
            donors=self.donors,
            ridge=self.ridge,
            seed=seed,
        )
        events = result["events"]
        for dep, kind, out in zip(events["dep"], events["meth"], events["out"], strict=True):
            self._note(
                _TERM.sub(self._term, _EVENTS.get(kind, _OTHER_EVENT).format(dep=dep, out=out))
            )
        first_codes = np.isin(range(X.shape[1]), list(self._discrete))
        return [np.asarray(table, dtype=np.float64) - first_codes for table in result["completed"]]

    def _frame(self, X: Floats) -> pd.DataFrame:
        """Generated names, and labels that sort as the user's do, whatever R's locale."""
        frame = pd.DataFrame(X, columns=[f"V{j + 1}" for j in range(X.shape[1])])
        for j, factor in self._discrete.items():
            codes = np.nan_to_num(X[:, j], nan=-1).astype(np.int64)
            labels = [f"L{rank:04}" for rank in alphabetical_ranks(factor)]
            frame.isetitem(j, pd.Categorical.from_codes(codes, labels, factor.ordered))
        return frame

    def _term(self, found: re.Match[str]) -> str:
        return ("a contrast of " if found[2] else "") + self._column_name(int(found[1]) - 1)


def pool(
    estimates: ArrayLike, variances: ArrayLike, dfcom: float = np.inf, conf_level: float = 0.95
) -> pd.DataFrame:
    fits = pooling.Fits.of(estimates, variances, dfcom, conf_level)
    pooled = session.call("pool_mice", fits.estimates, fits.variances, dfcom, conf_level).value
    return fits.table({name.replace(".", "_"): values for name, values in pooled.items()})


pool.__doc__ = pooling.DOCSTRING
