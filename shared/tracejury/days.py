"""Where a day begins and ends. Every service asks here, so that they all agree."""

import re
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from tracejury.errors import BadInput

LATE_DAYS = 90  # how long after an answer's day a thumb on it is looked for, and reported
_YEAR_FIRST = re.compile(r"(\d{4})[-./] ?(\d{1,2})[-./] ?(\d{1,2})\.?|(\d{4})(\d\d)(\d\d)")


def today(zone: ZoneInfo) -> date:
    return datetime.now(zone).date()


def parse_day(text: str | None, zone: ZoneInfo) -> date:
    """A year-first date, `today` or `yesterday`, which is also the default."""
    word = "yesterday" if text is None else text.strip().lower()
    if word in ("today", "yesterday"):
        return today(zone) - timedelta(days=word == "yesterday")
    match = _YEAR_FIRST.fullmatch(word)
    if not match:
        raise BadInput(f"{text!r} is not a date: write it as YYYY-MM-DD, 'today' or 'yesterday'.")
    try:
        day = date(*(int(part) for part in match.groups() if part))
    except ValueError as error:
        raise BadInput(f"{text!r} is not a date: {error}.") from None
    if not 1970 <= day.year <= 2200:
        raise BadInput(f"{text!r} is out of range: the year must lie between 1970 and 2200.")
    return day


def days_between(first: date, last: date) -> list[date]:
    """Both are included."""
    return [first + timedelta(days=n) for n in range((last - first).days + 1)]


def bounds_ms(day: date, zone: ZoneInfo) -> tuple[int, int]:
    """Start (included) and end (excluded). Two midnights, because not every day has 24 hours."""
    start, end = (datetime.combine(d, time(), zone).timestamp() for d in (day, day + timedelta(days=1)))
    return int(start * 1000), int(end * 1000)


def day_of(timestamp_ms: int, zone: ZoneInfo) -> date:
    return datetime.fromtimestamp(timestamp_ms // 1000, zone).date()
