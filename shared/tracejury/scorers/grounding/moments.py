"""Reads dates and clock times, in Korean and English spellings."""

import re
from collections.abc import Callable

from tracejury.scorers.grounding.figures import Clock, Date

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH_NAME = (
    r"(?ai:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t(?:ember)?)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
HALF_OF_DAY = "오전|오후|새벽|아침|저녁|밤|낮"

_YEAR = r"(?P<year>(?:1[89]|2[01])\d\d)"
_MONTH = r"(?P<month>1[0-2]|0?[1-9])"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])"
_NAMED = rf"(?P<name>{MONTH_NAME})\b\.?"
_KOREAN_DAY = rf"(?: ?{_DAY}(?:일|(?= ?[~–-] ?\d\d?일)))?"
_END = r"(?![\d%]|[.,]\d)"
_DATES = [
    rf"{_YEAR}(?P<mark>[-/.]) ?{_MONTH}(?P=mark) ?{_DAY}(?!\d)",
    rf"(?:{_YEAR}|(?P<short>\d\d))[년.] ?{_MONTH}월{_KOREAN_DAY}",
    rf"{_MONTH}월{_KOREAN_DAY}",
    rf"{_YEAR}(?:년|[-/](?P<month>1[0-2]|0[1-9]){_END})",
    rf"{_NAMED} {_DAY}(?:st|nd|rd|th)?(?:,? {_YEAR})?{_END}",
    rf"{_NAMED},? {_YEAR}{_END}",
    rf"{_DAY}(?:st|nd|rd|th)?(?: of)?[ -]{_NAMED}(?:,?[ -]{_YEAR}{_END})?",
    rf"{_MONTH}/{_DAY}/{_YEAR}",
    rf"{_DAY}[/.]{_MONTH}[/.]{_YEAR}",
    r"(?P<short>[12]\d)(?P<mark>[./])(?P<month>1[0-2]|0[1-9])(?P=mark)(?P<day>[0-3]\d)(?![\d.]\d)",
    # "3/5" alone may be a fraction or a rating.
    rf"{_MONTH}/{_DAY}(?= ?(?:기준|부터|까지|종가|\([월화수목금토일]\)))",
    rf"(?:(?<=on )|(?=0|\d\d?/(?:0|1[3-9]|[23]\d))){_MONTH}/{_DAY}{_END}(?![/가-힣])",
]
_HALF = rf"(?:(?P<before>{HALF_OF_DAY}) ?)?"
_HOUR = r"(?P<hour>2[0-4]|[01]?\d)"
_AM_PM = r" ?(?P<after>[AaPp])(?:\.[Mm]\.|[Mm]\b)"
_CLOCKS = [
    # Some records write 11:00 as "11:0". "2:1" is a ratio.
    rf"{_HALF}{_HOUR}:(?P<minute>[0-5]\d|0)(?::(?P<second>[0-5]\d)(?:\.\d{{1,9}})?)?(?!\d)"
    rf"(?:{_AM_PM}|(?(second)[+]\d\d:?\d\d))?",
    rf"{_HALF}{_HOUR}시(?![간즌리장])(?: ?(?P<minute>[0-5]?\d)분(?: ?(?P<second>[0-5]?\d)초)?| ?"
    r"(?P<half>반)(?!도))?",
    rf"{_HOUR}(?:\.(?P<minute>[0-5]\d))?(?:{_AM_PM}| o'clock)",
]


def month_number(name: str) -> int:
    return _MONTHS.index(name[:3].lower()) + 1


def _date(found: re.Match[str]) -> Date:
    parts = found.groupdict()
    year, month, day = (int(parts[part]) if parts.get(part) else None for part in ("year", "month", "day"))
    if parts.get("short"):
        year = 2000 + int(parts["short"])
    if parts.get("name"):
        month = month_number(parts["name"])
    return Date(found.start(), found.end(), year, month, day)


def _clock(found: re.Match[str]) -> Clock:
    parts = found.groupdict()
    hour, minute = int(parts["hour"]), int(parts["minute"] or (30 if parts.get("half") else 0))
    half = (parts.get("before") or parts.get("after") or "").lower()
    if hour > 12 or (not half and parts["hour"][0] == "0"):
        hours = [hour % 24]
    elif half in ("a", "오전", "새벽", "아침") or (half == "밤" and not 5 < hour < 12):
        hours = [hour % 12]
    elif half and half != "낮":
        hours = [hour % 12 + 12]
    else:
        hours = [hour, (hour + 12) % 24]  # as written comes first: that is how records mean it
    second = int(parts["second"]) if parts.get("second") else None
    return Clock(found.start(), found.end(), tuple(hour * 60 + minute for hour in hours), second)


_SPELLINGS: list[tuple[re.Pattern[str], Callable[[re.Match[str]], Date | Clock]]] = [
    *((re.compile(pattern), _date) for pattern in _DATES),
    *((re.compile(pattern), _clock) for pattern in _CLOCKS),
]


def moment_at(text: str, position: int) -> Date | Clock | None:
    for pattern, build in _SPELLINGS:
        if found := pattern.match(text, position):
            return build(found)
    return None
