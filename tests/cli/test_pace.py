from itertools import accumulate

import pytest

from osa_bridge.cli.pace import seconds_left

SPLIT = [60.0, 0.1, 5.0, 0.1]


@pytest.mark.parametrize("done", range(9, 30))
def test_the_estimate_forgets_a_slow_start_and_does_not_swing_within_a_split(done):
    finished_at = list(accumulate([300.0, 100.0, 100.0, 100.0, *SPLIT * 7]))[:done]
    assert seconds_left(finished_at, 3 * len(SPLIT), len(SPLIT)) == pytest.approx(3 * sum(SPLIT))


def test_there_is_no_estimate_before_a_split_s_worth_of_tasks():
    assert seconds_left([], 40, 4) is None
    assert seconds_left([1.0, 1.1, 1.2, 1.3], 36, 4) is None
