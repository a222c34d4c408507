"""Looks dates and clock times up in the evidence."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import cache, cached_property
from itertools import islice, product

from tracejury.scorers.grounding.evidence import Evidence
from tracejury.scorers.grounding.facts import Record, Source
from tracejury.scorers.grounding.figures import Clock, Date
from tracejury.scorers.grounding.moments import MONTH_NAME, month_number
from tracejury.scorers.grounding.spelled import WORDS
from tracejury.scorers.grounding.units import DAY

_Day = tuple[int | None, int | None, int | None]
_DAYS_AWAY = {
    1: re.compile(
        r"(?:next|following) day|day (?:after|later)|tomorrow|overnight|다음 ?날|익일|내일", re.IGNORECASE
    ),
    -1: re.compile(r"(?:yesterday|day (?:before|earlier)|어제|전일|전날)(?! ?(?:대비|보다))", re.IGNORECASE),
}
_MOVED_BY = re.compile(
    r"\bby (a|one|two|three|\d\d?) days?|\b(a|one|two|three|\d\d?) days? (?:later|earlier|after|before|ago)"
    r"|(?:(하루|이틀|사흘|일주일)|(?<![\d월])(?<!월 )(\d\d?)일) ?(?:뒤|후|전|[미늦]|앞)",
    re.IGNORECASE,
)
_YEAR_AWAY = re.compile(r"(?:last|next|previous|prior) year|fiscal|\bFY|작년|지난해|전년|내년", re.IGNORECASE)
_KOREAN_TIME = re.compile(r"KST|한국 ?시[간각]")
_NOON_OR_MIDNIGHT = {0: re.compile(r"midnight|자정", re.I), 720: re.compile(r"\bnoon|정오", re.I)}
_LOOSE_YEAR = re.compile(r"(?<![\d,.])(?:19|20)\d\d(?!\d)|(?<=FY)\d\d\b|(?<!\d)[12]\d(?=년)")
_LONE_MONTH = re.compile(rf"\b(?=[A-Z])({MONTH_NAME})\b(?![.,]? \d)")
_LOOSE_DAY = re.compile(r"(?<![\d/.])(1[0-2]|0?[1-9])[/.](3[01]|[12]\d|0?[1-9])(?![\d%])")
_SHORT_PACKED = re.compile(r"(?<![\d,.])2\d(0[1-9]|1[0-2])([0-3]\d)(?!\d)")
_BARE_DAY = re.compile(r"(?<![\d월])(?<!월 )([0-3]?\d)(?:일|st\b|nd\b|rd\b|th\b)")


def _calendar_day(day: Date) -> date | None:
    with suppress(ValueError):
        return date(day.year or 2000, day.month or 0, day.day or 0)
    return None


def spans_between(first: Date | Clock, second: Date | Clock) -> list[tuple[float, str]]:
    """Seconds from one to the other, with the formula. Days are counted with or without the last."""
    if isinstance(first, Clock) and isinstance(second, Clock):
        start, end = first.minutes[0], second.minutes[0]
        return [((end - start) % 1440 * 60, f"{_hour_and_minute(end)} − {_hour_and_minute(start)}")]
    if isinstance(first, Date) and isinstance(second, Date):
        year = first.year or second.year
        since, until = (_calendar_day(replace(day, year=day.year or year)) for day in (first, second))
        if since and until:
            seconds, formula = abs(until - since).total_seconds(), f"{until:%m-%d} − {since:%m-%d}"
            return [(seconds, formula), (seconds + DAY, f"{formula} + 1")]
    return []


def _shifts_in(words: str) -> set[int]:
    shifts = {away for away, said in _DAYS_AWAY.items() if said.search(words)}
    for found in islice(_MOVED_BY.finditer(words), 5):
        word = found[found.lastindex or 1].lower()
        days = int(word) if word.isdigit() else WORDS.get(word, 1)
        shifts |= {days, -days}  # "back by a day" is said for either
    return shifts


def _hour_and_minute(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


class Calendar:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._says = cache(self._source_saying)

    def date_source(self, claim: Date, words: str) -> str | None:
        if source := self._source_of(claim.year, claim.month, claim.day):
            return source
        if not claim.month:
            years = [claim.year - 1, claim.year + 1] if claim.year and _YEAR_AWAY.search(words) else []
            return self._years.get(claim.year) or next(filter(None, map(self._years.get, years)), None)
        if day := _calendar_day(claim):
            for away in self._shifts | _shifts_in(words):
                known = day - timedelta(days=away)
                if source := self._source_of(claim.year and known.year, known.month, known.day):
                    return source
        elif claim.month in self._named_months and claim.year in self._years:
            return self._years[claim.year]
        is_year_known = not claim.year or claim.year in self._years
        return self._loose_days.get((claim.month, claim.day)) if is_year_known else None

    def day_of_month_source(self, day: float) -> str | None:
        """ "19일" is as often a date as a duration."""
        return self._days.get((None, None, round(day)))

    def nearest_date(self, claim: Date) -> str | None:
        def ordinal(year: int | None, month: int | None, day: int | None) -> int:
            return (year or 0) * 372 + (month or 0) * 31 + (day or 0)

        wanted = (claim.year, claim.month, claim.day)
        shape = [part is None for part in wanted]
        alike = [day for day in list(self._days)[:2000] if [part is None for part in day] == shape]
        best = min(alike, key=lambda day: abs(ordinal(*day) - ordinal(*wanted)), default=None)
        return best and "-".join(f"{part:02}" for part in best if part) + f" ({self._days[best]})"

    def clock_source(self, claim: Clock, words: str) -> str | None:
        minutes = list(claim.minutes)
        if _KOREAN_TIME.search(words):  # the tool may have answered in UTC
            minutes += [(minute - 9 * 60) % 1440 for minute in minutes]
        for minute in minutes:
            for second, source in self._minutes.get(minute, {}).items():
                if claim.second in (None, second) or (second is None and not claim.second):
                    return source
        words_for_it = [_NOON_OR_MIDNIGHT[minute] for minute in minutes if minute in _NOON_OR_MIDNIGHT]
        return next(filter(None, map(self._says, words_for_it)), None)

    def nearest_clock(self, claim: Clock) -> str | None:
        best = min(self._minutes, key=lambda minute: abs(minute - claim.minutes[0]), default=None)
        return (
            None if best is None else f"{_hour_and_minute(best)} ({next(iter(self._minutes[best].values()))})"
        )

    @cached_property
    def timed(self) -> list[tuple[Clock, Clock]]:
        """The start and end of each record that has just two times, if so few differ that chance is small."""
        clocks: dict[Record | None, list[Clock]] = defaultdict(list)
        for clock, record, _ in self._evidence.clocks[:2000]:
            clocks[record.parent if isinstance(record.content, str) else record].append(clock)
        pairs = {
            (two[1].minutes[0] - two[0].minutes[0]) % 1440: (two[0], two[1])
            for two in clocks.values()
            if len(two) == 2
        }
        return list(pairs.values()) if len(pairs) <= 8 else []

    def _source_saying(self, words: re.Pattern[str]) -> str | None:
        return next((source.name for source in self._evidence.sources if words.search(source.text)), None)

    def _source_of(self, year: int | None, month: int | None, day: int | None) -> str | None:
        if source := self._days.get((year, month, day)):
            return source
        # The user says "May 20" and the system prompt gives the year.
        return self._yearless.get((month, day)) if year in self._years else None

    @cached_property
    def _shifts(self) -> set[int]:
        """Days by which the user asked to move a date, or a timetable's "00:30+1" moves it."""
        shifts = _shifts_in("\n".join(source.text for source in self._evidence.sources if source.is_user))
        clocks = self._evidence.clocks[:2000]
        overnight = any(
            isinstance(at.content, str) and at.content.startswith("+1", c.end) for c, at, _ in clocks
        )
        return shifts | {1} if overnight else shifts

    @cached_property
    def _days(self) -> dict[_Day, str]:
        """Each date, also with any of its parts left out."""
        days: dict[_Day, str] = {}
        told = {
            (known.year, known.month, known.day): record for known, record in reversed(self._evidence.dates)
        }
        for (year, month, day), record in told.items():
            for key in product((year, None), (month, None), (day, None)):
                days.setdefault(key, record.source.name)
        return days

    @cached_property
    def _yearless(self) -> dict[tuple[int | None, int | None], str]:
        dates = [(known, record) for known, record in self._evidence.dates if not known.year]
        return {
            (known.month, day): record.source.name for known, record in dates for day in (known.day, None)
        }

    @cached_property
    def _named_months(self) -> set[int]:
        """Those that stand without a year of their own, as in "July-September 2019"."""
        found = (_LONE_MONTH.findall(source.text) for source in self._evidence.sources)
        return {month_number(name) for names in found for name in names}

    @cached_property
    def _years(self) -> dict[int | None, str]:
        """A bare 2024 reads as a year in the answer, and as any number in the evidence."""
        years: dict[int | None, str] = {
            round(abs(fact.value)): fact.record.source.name
            for fact in self._evidence.facts
            if 1900 <= abs(fact.value) <= 2100
        }
        for source in self._evidence.sources:
            for year in _LOOSE_YEAR.findall(source.text):
                years[int(year) if len(year) == 4 else 2000 + int(year)] = source.name
        return years | {year: source for (year, _, _), source in self._days.items() if year}

    @cached_property
    def _loose_days(self) -> dict[tuple[int | None, int | None], str]:
        """What may be a date: "12/15", "251215", or "19일" in a source that names the month."""
        days: dict[tuple[int | None, int | None], str] = {}
        months: dict[Source, set[int | None]] = defaultdict(set)
        for known, record in self._evidence.dates:
            months[record.source].add(known.month)
        for source in self._evidence.sources:
            days |= {(int(month), int(day)): source.name for month, day in _LOOSE_DAY.findall(source.text)}
            days |= {(int(month), int(day)): source.name for month, day in _SHORT_PACKED.findall(source.text)}
            bare = set(_BARE_DAY.findall(source.text))
            meant = set().union(*months.values()) if source.is_user else months[source]
            days |= {(month, int(day)): source.name for day in bare for month in meant}
        return days

    @cached_property
    def _minutes(self) -> dict[int, dict[int | None, str]]:
        minutes: dict[int, dict[int | None, str]] = defaultdict(dict)
        for clock, record, field in self._evidence.clocks:
            # A field's "9:30" is on the 24-hour clock. Elsewhere, as in "9:00-5:00", it may be either.
            is_value = field.name and (not clock.start or record.content[clock.start - 1] == "T")
            for minute in clock.minutes[:1] if is_value else clock.minutes:
                minutes[minute].setdefault(clock.second, record.source.name)
        return minutes
