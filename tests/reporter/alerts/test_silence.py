from bisect import bisect_left
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tracejury_reporter.alerts.silence import missing_traces

ZONE = ZoneInfo("America/New_York")
MONDAY = datetime(2026, 10, 19, tzinfo=ZONE)  # the clocks go back on day 13


def at(day, hour):
    return (MONDAY + timedelta(days=day, hours=hour)).timestamp()


def is_missing(days, day, since, until):
    """An office has a trace every 30 seconds from 9 to 17 on those days."""
    times = [at(each, 9) + 30 * n for each in days for n in range(960) if at(each, 9) + 30 * n <= since]

    def count(start, end):
        return bisect_left(times, end) - bisect_left(times, start)

    return bool(missing_traces(times[-1], at(day, until), times[0], ZONE, count))


WEEKDAYS = [day for day in range(16) if day % 7 < 5]


@pytest.mark.parametrize(
    ("day", "since", "until", "expected"),
    [
        (15, 11, 11.75, True),
        (15, 11, 11.2, False),  # too soon to tell
        (15, 17, 23.9, False),  # closed as always
        (12, 0, 15, False),  # a Saturday
        (14, 0, 9.1, False),  # the morning after a weekend, and after the clocks went back
        (14, 0, 10.9, True),  # it did not open
        (0, 12, 13, True),  # the first day
        (5, 0, 15, False),  # the first Saturday
    ],
)
def test_a_silence_counts_only_at_hours_that_usually_have_traffic(day, since, until, expected):
    assert is_missing(WEEKDAYS, day, at(day, since), until) == expected


def test_one_holiday_among_the_earlier_days_hides_nothing():
    assert is_missing([each for each in WEEKDAYS if each != 14], 15, at(15, 11), 12)
