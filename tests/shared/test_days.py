from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tracejury.days import bounds_ms, day_of, parse_day
from tracejury.errors import BadInput

SEOUL = ZoneInfo("Asia/Seoul")


def test_a_day_in_seoul_ends_at_15_utc():
    midnight = int(datetime(2026, 10, 26, 15, tzinfo=UTC).timestamp() * 1000)
    assert day_of(midnight - 1, SEOUL) == date(2026, 10, 26)
    assert day_of(midnight, SEOUL) == date(2026, 10, 27)
    assert bounds_ms(date(2026, 10, 26), SEOUL)[1] == bounds_ms(date(2026, 10, 27), SEOUL)[0] == midnight


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("America/New_York", date(2026, 3, 8), 23),
        ("America/New_York", date(2026, 11, 1), 25),
        ("America/Santiago", date(2026, 9, 6), 23),  # has no 00:00
        ("America/Havana", date(2026, 11, 1), 25),  # has two
    ],
)
def test_a_daylight_saving_day_has_its_own_length(zone, day, hours):
    start, end = bounds_ms(day, ZoneInfo(zone))
    assert end - start == hours * 3_600_000
    assert [day_of(ms, ZoneInfo(zone)) - day for ms in (start - 1, start, end - 1, end)] == [
        timedelta(days) for days in (-1, 0, 0, 1)
    ]


@pytest.mark.parametrize("text", ["2026-10-06", "2026/10/6", "2026. 10. 6.", "20261006", " 2026.10.06 "])
def test_any_year_first_spelling_is_read(text):
    assert parse_day(text, SEOUL) == date(2026, 10, 6)


@pytest.mark.parametrize("text", ["10/06/2026", "2026-02-30", "", "0001-01-01", "2026-10-06' OR 1"])
def test_a_wrong_or_ambiguous_date_is_refused(text):
    with pytest.raises(BadInput, match=r"not a date|out of range"):
        parse_day(text, SEOUL)


def test_the_default_is_yesterday_in_the_configured_zone():
    east, west = ZoneInfo("Etc/GMT-12"), ZoneInfo("Etc/GMT+12")
    assert parse_day(None, east) == parse_day("Today", west)
