"""Rubin's rules, with the degrees of freedom of Barnard and Rubin (1999)."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from osa_bridge.estimators import pooling


def pool(
    estimates: ArrayLike, variances: ArrayLike, dfcom: float = np.inf, conf_level: float = 0.95
) -> pd.DataFrame:
    fits = pooling.Fits.of(estimates, variances, dfcom, conf_level)
    m, estimate = len(fits.estimates), fits.estimates.mean(axis=0)
    within, between = fits.variances.mean(axis=0), fits.estimates.var(axis=0, ddof=1)
    added = (1 + 1 / m) * between
    total = within + added
    share, increase, error = added / total, added / within, np.sqrt(total)
    observed_df = dfcom * (1 - 2 / (dfcom + 3)) * within / total
    with np.errstate(divide="ignore"):
        df = 1 / (share**2 / (m - 1) + 1 / observed_df)
    margin = stdtrit(df, (1 + conf_level) / 2) * error
    return fits.table(
        {
            "estimate": estimate,
            "std_error": error,
            "statistic": estimate / error,
            "df": df,
            "p_value": 2 * stdtr(df, -np.abs(estimate / error)),
            "conf_low": estimate - margin,
            "conf_high": estimate + margin,
            "ubar": within,
            "b": between,
            "t": total,
            "riv": increase,
            "lambda": share,
            "fmi": (increase + 2 / (df + 3)) / (increase + 1),
        }
    )


pool.__doc__ = pooling.DOCSTRING
