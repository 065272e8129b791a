import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osa_bridge import r
from osa_bridge.native.forest.quicksort import quick_order


@pytest.mark.r
@pytest.mark.parametrize("longest", [30, 3000])
@given(data=st.data(), distinct=st.integers(1, 50), seed=st.integers(0, 999))
def test_leaves_ties_where_r_does(longest, data, distinct, seed):
    length = data.draw(st.integers(1, longest))
    values = np.random.default_rng(seed).integers(0, distinct, length).astype(float)
    theirs = r.session.evaluate("sort.int(x, method = 'quick', index.return = TRUE)$ix", x=values)
    assert (quick_order(values) + 1).tolist() == theirs.tolist()
