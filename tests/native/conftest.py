import pytest

from osa_bridge import r


@pytest.fixture(scope="module")
def _r_without_blas():
    """BLAS can round equal rows differently, which breaks ties between donors by position."""
    before = r.session.evaluate('options(matprod = "internal")$matprod')[0]
    yield
    r.session.evaluate("options(matprod = before)$matprod", before=before)
