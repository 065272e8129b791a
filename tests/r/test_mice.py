import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from osa_bridge import r

pytestmark = pytest.mark.r


def blanked(X, seed=0, share=0.15):
    hidden = np.random.default_rng(seed).random(X.shape) < share
    hidden[0] = False
    return np.where(hidden, np.nan, X)


def test_gives_plain_mice_s_imputations(rows):
    X = blanked(rows[0])
    plain = "as.matrix(mice::complete(mice::mice(data.frame(x), m = 1, printFlag = FALSE)))"
    assert_array_equal(
        r.Mice(random_state=7).fit_transform(X), r.session.evaluate(plain, seed=7, x=X)
    )


def test_constant_and_duplicate_columns_are_filled_and_noted(rows):
    frame = pd.DataFrame(blanked(rows[0]), columns=list("abcd"))
    frame = frame.assign(twin=frame["a"], fixed=np.where(frame["b"].isna(), np.nan, 3))
    imputer = r.Mice(random_state=1)
    completed = imputer.fit_transform(frame)
    assert np.isfinite(completed).all()
    assert set(completed[:, -1]) == {3}
    assert 'mice set "fixed" aside as constant.' in imputer.notes_
    assert 'mice set "twin" aside as collinear with another column.' in imputer.notes_


@given(st.integers(2, 12), st.integers(2, 6), st.integers(1, 3), st.integers(0, 999))
def test_every_blank_takes_a_training_value_however_poor_the_data(n, p, levels, seed):
    values = np.random.default_rng(seed).integers(0, levels, (n + 3, p))
    X = blanked(values, seed, share=0.3)
    imputer = r.Mice(maxit=2, random_state=seed)
    completed = np.vstack([imputer.fit_transform(X[:n]), imputer.transform(X[n:])])
    blank = np.isnan(X)
    assert_array_equal(completed[~blank], X[~blank])
    for column in range(p):
        assert np.isin(completed[blank[:, column], column], X[:n, column]).all()


def test_new_rows_are_never_donors(rows):
    X = rows[0]
    new = blanked(X[40:] + 100, share=0.3)
    completed = r.Mice(random_state=1).fit(X[:40]).transform(new)
    assert np.isin(completed[np.isnan(new)], X[:40]).all()


@pytest.mark.parametrize("columns", ["ab", "abcd"])
def test_a_column_that_repeats_another_in_other_units_is_filled_from_it(rows, columns):
    truth = pd.DataFrame(rows[0], columns=list("abcd"))[list(columns)]
    truth["b"] = 2.54 * truth["a"]
    X = truth.assign(b=truth["b"].where(truth.index >= 20))
    imputer = r.Mice(m=2, random_state=1).fit(X)
    for table in [*imputer.imputations_, pd.DataFrame(imputer.transform(X), columns=X.columns)]:
        assert table["b"][:20].corr(truth["b"][:20]) > 0.95
