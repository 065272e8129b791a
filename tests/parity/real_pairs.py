"""Functions of NumPy, SciPy, pandas, statsmodels and scikit-learn beside R's, on synthetic data.

Each has a wrong port and a right one, which docs/why-r-and-python-disagree.md explains.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from scipy.cluster import hierarchy
from scipy.interpolate import CubicSpline
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from statsmodels.tsa.stattools import pacf

random = np.random.RandomState(3)
x, z = random.normal(5, 2, 24), random.normal(6, 3, 19)
w = x + random.normal(0, 2, 24)
X = random.normal(size=(24, 3)) * [3, 2, 1]
p = random.uniform(size=12) ** 3
table = np.array([[12, 5], [6, 14]])
cohort = pd.DataFrame(
    {
        "bmi": random.normal(18, 3, 60),
        "tonsils": pd.Categorical(random.choice(["small", "large"], 60), ["small", "large"]),
    }
)
cohort["ahi"] = 0.5 * cohort["bmi"] + 2 * (cohort["tonsils"] == "large") + random.normal(0, 2, 60)
cohort["osa"] = (cohort["ahi"] + random.normal(0, 2, 60) > 10).astype(int)


@dataclass(frozen=True)
class RealPair:
    r: str
    case: tuple
    wrong: Callable
    right: Callable
    says: str = ""
    """Part of the wrong port's verdict."""
    probe: str = ""
    """The probe that it takes to find the fault."""
    options: dict = field(default_factory=dict)
    """The right port gets every probe, unless these name the few that it is right for."""


def coefficient_table(fit, terms):
    columns = [fit.params, fit.bse, fit.tvalues, fit.pvalues]
    return np.column_stack([np.asarray(column[terms]) for column in columns])


def linear(data, **options):
    fit = smf.ols("ahi ~ bmi + tonsils", data).fit(**options)
    return coefficient_table(fit, ["Intercept", "bmi", "tonsils[T.large]"])


def logistic(data):
    fit = smf.glm("osa ~ bmi", data, family=sm.families.Binomial()).fit(tol=1e-14)
    return {"estimate": fit.params, "se": fit.bse}


def penalised_logistic(data):
    fit = LogisticRegression().fit(data[["bmi"]], data["osa"])
    return logistic(data) | {"estimate": np.append(fit.intercept_, fit.coef_)}


def welch(x, y, equal_var=False):
    test = stats.ttest_ind(x, y, equal_var=equal_var, nan_policy="omit")
    return test.statistic, test.df, test.pvalue, list(test.confidence_interval())


def rank_sum(x, y):
    x, y = x[~np.isnan(x)], y[~np.isnan(y)]
    is_exact = max(len(x), len(y)) < 50 and len({*x, *y}) == len(x) + len(y)
    return stats.mannwhitneyu(x, y, method="exact" if is_exact else "asymptotic").pvalue


def components(X, transposed=True):
    fit = PCA(svd_solver="full").fit(X)
    rotation = fit.components_.T if transposed else fit.components_
    return {"sdev": np.sqrt(fit.explained_variance_), "rotation": rotation}


def adjusted(p, method):
    known, result = ~np.isnan(p), p.copy()
    result[known] = multipletests(p[known], method=method)[1]
    return result


def eigen(X):
    values, vectors = np.linalg.eigh(X.T @ X)
    return {"values": values[::-1], "vectors": vectors[:, ::-1]}


def ranks(x):
    ranked = stats.rankdata(x, nan_policy="omit")
    ranked[np.isnan(x)] = np.sum(~np.isnan(x)) + 1 + np.arange(np.isnan(x).sum())
    return ranked


def spline(x, y, ends):
    order = np.argsort(x)
    return CubicSpline(x[order], y[order], bc_type=ends)([3.0, 5.0, 8.0])


PAIRS = {
    "var": RealPair("var", (x,), np.var, lambda x: np.var(x, ddof=1), "(n-1)/n for n = 24"),
    "sd": RealPair("sd", (x,), np.std, lambda x: np.std(x, ddof=1), "square root of (n-1)/n"),
    "scale": RealPair(
        "scale",
        (X,),
        StandardScaler().fit_transform,
        lambda X: stats.zscore(X, ddof=1, nan_policy="omit"),
        "n/(n-1)",
    ),
    "cov": RealPair("cov", (X,), np.cov, lambda X: np.cov(X, rowvar=False), "24 x 24"),
    "mad": RealPair(
        "mad",
        (x,),
        stats.median_abs_deviation,
        lambda x: 1.4826 * stats.median_abs_deviation(x),
        "1.4826",
    ),
    "quantile": RealPair(
        "function(x) quantile(x, 0.3, type = 6)",
        (x,),
        lambda x: np.quantile(x, 0.3),
        lambda x: np.quantile(x, 0.3, method="weibull"),
    ),
    "which.max": RealPair(
        "which.max", (x,), np.argmax, lambda x: np.nanargmax(x) + 1, "off by one"
    ),
    "unique": RealPair("unique", (x,), np.unique, pd.unique, "another order"),
    "pnorm": RealPair(
        "function(q) pnorm(q, lower.tail = FALSE)",
        (np.array([1.0, 12.0]),),
        lambda q: 1 - stats.norm.cdf(q),
        stats.norm.sf,
        "sf would not",
    ),
    "dgamma": RealPair(
        "function(x) dgamma(x, 2, 3)",
        (x,),
        lambda x: stats.gamma.pdf(x, 2, scale=3),
        lambda x: stats.gamma.pdf(x, 2, scale=1 / 3),
    ),
    "t.test": RealPair(
        "function(x, y) t.test(x, y)[c('statistic', 'parameter', 'p.value', 'conf.int')]",
        (x, z),
        lambda x, y: welch(x, y, equal_var=True),
        welch,
    ),
    "wilcox.test": RealPair(
        "function(x, y) wilcox.test(x, y)$p.value",
        (x, z),
        lambda x, y: stats.mannwhitneyu(x, y).pvalue,
        rank_sum,
    ),
    "fisher.test": RealPair(
        "function(table) fisher.test(table)$estimate",
        (table,),
        lambda table: stats.fisher_exact(table).statistic,
        lambda table: stats.contingency.odds_ratio(table).statistic,
        options={"rtol": 1e-3, "probes": False},
    ),
    "mcnemar.test": RealPair(
        "function(table) mcnemar.test(table)$p.value",
        (np.array([[12, 14], [6, 14]]),),
        lambda table: sm.stats.mcnemar(table).pvalue,
        lambda table: sm.stats.mcnemar(table, exact=False).pvalue,
        options={"probes": False},
    ),
    "binom.test": RealPair(
        "function(k, n) binom.test(k, n)$conf.int",
        (7, 40),
        proportion_confint,
        lambda k, n: proportion_confint(k, n, method="beta"),
    ),
    "p.adjust": RealPair(
        "p.adjust", (p,), lambda p: multipletests(p)[1], lambda p: adjusted(p, "holm")
    ),
    "lm": RealPair(
        "function(data) coef(summary(lm(ahi ~ bmi + tonsils, data)))",
        (cohort,),
        lambda data: linear(data, use_t=False),
        linear,
        "'Pr(>|t|)'",
    ),
    "glm": RealPair(
        """function(data) {
          fit <- glm(osa ~ bmi, binomial, data, epsilon = 1e-14)
          list(estimate = coef(fit), se = sqrt(diag(vcov(fit))))
        }""",
        (cohort,),
        penalised_logistic,
        logistic,
        "result['estimate']",
        options={"rtol": 1e-6},
    ),
    "AIC": RealPair(
        "function(data) AIC(lm(ahi ~ bmi, data))",
        (cohort,),
        lambda data: smf.ols("ahi ~ bmi", data).fit().aic,
        lambda data: smf.ols("ahi ~ bmi", data).fit().aic + 2,
        "shift of -2",
    ),
    "poly": RealPair(
        "function(x, y) unname(coef(lm(y ~ x + I(x^2))))",
        (x, w),
        lambda x, y: np.polyfit(x, y, 2),
        lambda x, y: np.polynomial.polynomial.polyfit(x, y, 2),
        "reverse order",
        options={"probes": ["ties", "large scale", "few rows"]},
    ),
    "prcomp": RealPair(
        "function(X) prcomp(X)[c('sdev', 'rotation')]",
        (X,),
        lambda X: components(X, transposed=False),
        components,
        "result['rotation']",
        options={"free": {"rotation": "sign"}},
    ),
    "eigen": RealPair(
        "function(X) eigen(crossprod(X))",
        (X,),
        lambda X: np.linalg.eigh(X.T @ X),
        eigen,
        options={"free": {"vectors": "sign"}, "probes": ["ties", "tiny scale", "few rows"]},
    ),
    "chol": RealPair(
        "function(X) chol(crossprod(X))",
        (X,),
        lambda X: np.linalg.cholesky(X.T @ X),
        lambda X: np.linalg.cholesky(X.T @ X, upper=True),
        "transposed",
    ),
    "hclust": RealPair(
        "function(X) hclust(dist(X))$height",
        (X,),
        lambda X: hierarchy.linkage(X)[:, 2],
        lambda X: hierarchy.linkage(pdist(X), "complete")[:, 2],
        options={"probes": ["constant column", "large scale", "tiny scale", "wide data"]},
    ),
    "cutree": RealPair(
        "function(X) cutree(hclust(dist(X), 'ward.D'), 6)",
        (X,),
        lambda X: hierarchy.fcluster(hierarchy.ward(X), 6, "maxclust"),
        lambda X: hierarchy.fcluster(hierarchy.ward(np.sqrt(pdist(X))), 6, "maxclust"),
        options={"free": "labels", "probes": ["large scale", "few rows", "wide data"]},
    ),
    "mahalanobis": RealPair(
        "function(X) mahalanobis(X, colMeans(X), cov(X))",
        (X,),
        lambda X: cdist(X, [X.mean(0)], "mahalanobis", VI=np.linalg.inv(np.cov(X.T))),
        lambda X: cdist(X, [X.mean(0)], "mahalanobis", VI=np.linalg.inv(np.cov(X.T))) ** 2,
    ),
    "pacf": RealPair(
        "function(x) pacf(x, 2, plot = FALSE)$acf",
        (x,),
        lambda x: pacf(x, 2)[1:],
        lambda x: pacf(x, 2, method="ywm")[1:],
        options={"probes": ["ties", "large offset", "few rows"]},
    ),
    "splinefun": RealPair(
        "function(x, y) splinefun(x, y, 'natural')(c(3, 5, 8))",
        (x, w),
        lambda x, y: spline(x, y, "not-a-knot"),
        lambda x, y: spline(x, y, "natural"),
        options={"probes": False},
    ),
    "rank": RealPair("rank", (x,), lambda x: x.argsort().argsort() + 1, ranks, probe="ties"),
    "order": RealPair(
        "function(x) order(x, decreasing = TRUE)",
        (x,),
        lambda x: np.argsort(x)[::-1] + 1,
        lambda x: np.argsort(-x, kind="stable") + 1,
        probe="ties",
    ),
    "mean": RealPair(
        "mean", (pd.Series(x),), pd.Series.mean, lambda x: x.mean(skipna=False), probe="blanks"
    ),
    "p.adjust BH": RealPair(
        "function(p) p.adjust(p, 'BH')",
        (p,),
        lambda p: multipletests(p, method="fdr_bh")[1],
        lambda p: adjusted(p, "fdr_bh"),
        probe="blanks",
    ),
    "table": RealPair(
        "function(data) c(table(data$tonsils))",
        (cohort,),
        lambda data: data.groupby("tonsils").size(),
        lambda data: data.groupby("tonsils", observed=False).size(),
        probe="unseen level",
    ),
    "cut": RealPair(
        "function(x) cut(x, quantile(x, c(0, 0.5, 1)), FALSE, include.lowest = TRUE)",
        (x,),
        lambda x: np.digitize(x, [np.median(x)]) + 1,
        lambda x: np.digitize(x, [np.median(x)], right=True) + 1,
        probe="ties",
    ),
}
