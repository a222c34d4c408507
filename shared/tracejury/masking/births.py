"""Dates of birth, in whichever way the date is written."""

import re
from collections.abc import Iterator

from tracejury.masking.sensitive import Certainty, SensitiveValue
from tracejury.masking.vocabulary import PUBLIC_FIGURE

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_YEAR = r"(?:19|20)\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# For text in lower case. Each group is named for the order of year, month and day.
DATE = re.compile(
    rf"(?<![\da-z])(?<!\d[.,-])(?:(?P<ymd>(?:{_YEAR}|\d\d)(?:년 ?\d\d?월 ?\d\d?일"
    r"|[-./] ?\d\d?[-./] ?\d\d?(?!\d))"
    rf"|{_YEAR}, \d\d?, \d\d?(?=\)))"
    rf"|(?P<mdy>\d\d?[-./]\d\d?[-./]{_YEAR}|{_MONTH} {_DAY},? {_YEAR})"
    rf"|(?P<dmy>{_DAY}(?: of |[ -])?{_MONTH}[, -]{{0,2}}{_YEAR})"
    r"|(?P<digits>(?:19|20)?\d{6}(?![.,]\d|원)))(?!\d)"
)
_PART = re.compile(r"\d+|" + "|".join(_MONTHS))
_LABEL = re.compile(r"birth|dob\b|d\.o\.b|born\b|생년월일|생일|출생일|번호 앞|\([mf남여] ?[/,]")
_FILLER = re.compile(
    r"(?:[\W_]|day|date|time|is|was|on|as|to|of|file|record|listed|[ymd/-]{6,10}|\d?자리"
    r"|[은는이가을를도자]){0,16}+"
)
_BORN = re.compile(r"일? ?(?:생(?![가-힣])|생[이입인의으은]|출생|에 태어)|-[1-8][*x●]{6}")
_BORN_SIGN = re.compile(r"[\d일] ?생|출생|태어|-[1-8][*x●]{6}")
_OWN = re.compile(r"\b(?:i|my|you|your|customer|passenger)\b|(?<![가-힣])(?:제|저는|저의|내|나는) |고객|본인")
_KIN = re.compile(r"\b(?:wife|husband|son|daughter|mother|father|child)\b")
_LAST_YEAR_OF_THIS_CENTURY = 30  # of a year in two digits


def births(lower: str) -> Iterator[SensitiveValue]:
    """Dates after a word such as "born" or 생년월일, or before 생."""
    for label in _LABEL.finditer(lower):
        date = DATE.search(lower, label.end(), label.end() + 60)
        if date and _FILLER.fullmatch(lower, label.end(), date.start()):
            yield from _birth(lower, date, told=label[0] == "born")
    for sign in _BORN_SIGN.finditer(lower):
        for date in DATE.finditer(lower, max(0, sign.start() - 16), sign.end()):
            if _BORN.match(lower, date.end()):
                yield from _birth(lower, date, told=False)


def birth_field(text: str) -> list[SensitiveValue]:
    date = DATE.match(text[:40].lower())
    days = days_meant(date) if date else []
    return [SensitiveValue(0, date.end(), "birth", days[0], Certainty.LIKELY)] if date and days else []


def days_meant(date: re.Match[str]) -> list[str]:
    """The days, as in 1990-04-05, that a match of DATE may mean: 04/05/1990 has two readings."""
    written = date[0]
    if date["digits"]:
        parts = [int(written[:-4]), int(written[-4:-2]), int(written[-2:])]
    else:
        parts = [int(each) if each.isdigit() else _MONTHS.index(each) + 1 for each in _PART.findall(written)]
    first, second, third = parts[0], parts[1], parts[-1]
    if date["dmy"]:
        readings = [(third, second, first)]
    elif date["mdy"]:
        readings = [(third, first, second), (third, second, first)][: 1 + written[0].isdigit()]
    else:
        century = 0 if first > 99 else 2000 if first <= _LAST_YEAR_OF_THIS_CENTURY else 1900
        readings = [(century + first, second, third)]
    return [f"{year}-{month:02}-{day:02}" for year, month, day in readings if 0 < month < 13 and 0 < day < 32]


def _birth(lower: str, date: re.Match[str], told: bool) -> Iterator[SensitiveValue]:
    """A birth that is `told` in a sentence is a biography's, unless it is the speaker's or a relative's."""
    before = lower[max(0, date.start() - 50) : date.start()].rpartition("\n")[2]
    if _OWN.search(before) or _KIN.search(before):
        certainty = Certainty.SURE
    elif PUBLIC_FIGURE.search(before):
        certainty = Certainty.PUBLISHED
    elif told and "was born" in before:
        return
    else:
        certainty = Certainty.LIKELY
    for day in days_meant(date)[:1]:
        yield SensitiveValue(*date.span(), "birth", day, certainty)
