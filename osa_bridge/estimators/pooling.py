"""What both engines' `pool` take and give."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from osa_bridge.errors import InputError
from osa_bridge.estimators.base import Floats

DOCSTRING = """Combine the fits to m imputed tables by Rubin's rules, as `mice::pool` does.

Parameters
----------
estimates : array, frame or list of Series
    A row for each imputation and a column for each term; or m numbers, for one term.
variances : array, frame or list of Series
    The squared standard errors, in the same form. Labelled terms are matched by name.
dfcom : float
    The residual degrees of freedom of one fit. The default assumes a large sample.
conf_level : float
    The level of the intervals.

Returns
-------
DataFrame
    A row for each term: `estimate`, `std_error`, `statistic`, `df`, `p_value`, `conf_low` and
    `conf_high`; the variance within (`ubar`), between (`b`) and in total (`t`); and, as in mice,
    `riv`, `lambda` and `fmi`, the fraction of missing information.

Examples
--------
>>> from osa_bridge.native import pool
>>> pool([1.0, 2.0], [1.0, 2.0])[["estimate", "std_error", "df"]]
   estimate  std_error   df
0       1.5        1.5  9.0
"""
_COLUMNS = ["estimate", "std_error", "statistic", "df", "p_value", "conf_low", "conf_high"]
_COLUMNS += ["ubar", "b", "t", "riv", "lambda", "fmi"]


class Fits(NamedTuple):
    """Checked matrices with a row for each imputation, and the names of their columns."""

    estimates: Floats
    variances: Floats
    terms: pd.Index

    @classmethod
    def of(cls, estimates: Any, variances: Any, dfcom: float, conf_level: float) -> Self:
        if not dfcom > 0:
            raise InputError(f"dfcom is {dfcom!r}. Give the rows less the parameters of one fit.")
        if not 0 < conf_level < 1:
            raise InputError(f"conf_level is {conf_level!r}. Give a share, such as 0.95.")
        values, terms = _by_term("estimates", estimates)
        spreads, their_terms = _by_term("variances", variances)
        if values.shape != spreads.shape:
            raise InputError(
                f"estimates has the shape {values.shape} and variances {spreads.shape}. "
                "Give one variance for each estimate."
            )
        named = terms.inferred_type == their_terms.inferred_type == "string"
        if named and not terms.equals(their_terms):
            if set(terms) != set(their_terms) or not terms.is_unique:
                raise InputError("estimates and variances name different terms. Name them alike.")
            spreads = spreads[:, their_terms.get_indexer(terms)]
        if len(values) < 2:
            raise InputError("Pooling needs two imputations or more. Use Mice(m=5).")
        if (spreads <= 0).any():
            raise InputError("A variance is not positive. Give the squared standard errors.")
        return cls(values, spreads, terms)

    def table(self, results: Mapping[str, Floats]) -> pd.DataFrame:
        values = np.column_stack([results[name] for name in _COLUMNS])
        return pd.DataFrame(values, self.terms, _COLUMNS)


def _by_term(name: str, given: Any) -> tuple[Floats, pd.Index]:
    advice = "Give a row for each imputation, with a finite number for every term."
    try:
        frame = pd.DataFrame(given)
        values = frame.to_numpy(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a table of numbers ({error}). {advice}") from None
    if not np.isfinite(values).all():
        raise InputError(f"{name} holds a missing or infinite value. {advice}")
    return values, frame.columns
