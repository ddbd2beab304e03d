import pytest

from pictag.cli.progress_bars import Tally


@pytest.mark.parametrize(
    ("total", "seconds", "expected"),
    [
        (100_001, 10, "101 of 100,001 photos, about 2 h 46 min left"),
        (3_101, 10, "101 of 3,101 photos, about 5 min left"),
        (221, 10, "101 of 221 photos, about 15 s left"),
        (100_001, 1, "101 of 100,001 photos"),
        (101, 10, "101 of 101 photos"),
        (None, 10, "101 photos"),
    ],
)
def test_the_time_left_is_by_the_pace_since_the_first_step(total, seconds, expected):
    now = 0
    tally = Tally(total, "photos", lambda: now)
    now = 600
    tally.advance(1)
    now += seconds
    tally.advance(100)
    assert str(tally) == expected
