"""Real library functions against live R: each wrong port is caught, and no right one."""

import pytest

from osa_bridge.parity import assert_same, compare_function
from tests.parity.real_pairs import PAIRS

pytestmark = pytest.mark.r
pairs = pytest.mark.parametrize("pair", PAIRS.values(), ids=PAIRS)


@pairs
def test_the_right_port_passes(pair):
    options = {"probes": True} | pair.options
    assert assert_same(pair.right, pair.r, [pair.case], **options).verdict == "exact"


@pairs
def test_the_wrong_port_is_different(pair):
    found = compare_function(pair.wrong, pair.r, [pair.case], **pair.options | {"probes": False})
    if pair.probe:
        assert found.verdict == "exact"
        found = compare_function(pair.wrong, pair.r, [pair.case], probes=True)
    assert found.verdict == "different"
    assert (pair.probe or "case 1") in found.failed
    assert pair.says in found.explanation
