"""Gathers every number, date and time that the agent was told."""

import re
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from typing import Any

from tracejury.scorers.grounding.facts import Fact, Record, Source
from tracejury.scorers.grounding.fields import UNNAMED, Field
from tracejury.scorers.grounding.figures import Amount, Clock, Date
from tracejury.scorers.grounding.moments import MONTH_NAME
from tracejury.scorers.grounding.reader import plain, read
from tracejury.scorers.grounding.tables import cell_amount, headings, is_table, split_tables
from tracejury.scorers.grounding.told import decoded, told
from tracejury.scorers.grounding.units import DAY, MONTHS, SECONDS
from tracejury.turn import Turn

_HAS_DIGIT = re.compile(r"\d")
_FIGURE_IN_KEY = re.compile(r"(?<![A-Za-z\d])\d|\d[hdwmy]")
_NUMBER = re.compile(r"-?(?:[1-9]\d{0,29}|0)(?:\.\d{1,30})?(?:[eE][-+]?\d\d?)?", re.ASCII)
_MARKUP = re.compile(r"</?(?:b|em|strong|mark)>|\n- \d{1,3} -(?![^\n\f])")  # a highlight, or a page's number
_ISO_DATE = re.compile(r"([12]\d{3})-([01]\d)-([0-3]\d)")
_ISO_DURATION = re.compile(r"PT(?=\d)(?:(\d{1,4})H)?(?:(\d{1,4})M)?(?:(\d{1,6})S)?")
_SPAN = re.compile(r"(\d{1,3}):([0-5]\d):([0-5]\d)")
_SPAN_KEY = re.compile(r"duration|elapsed|length|소요", re.IGNORECASE)
_PACKED_DATE = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])(?:([0-3]\d)(?:([0-2]\d)([0-5]\d)(\d\d)?)?)?")
_PACKED_TIME = re.compile(r"([01]\d|2[0-3])([0-5]\d)([0-5]\d)?")
_WINDOW = re.compile(r"(?<!\d)(\d{1,3})_?([hdwmy])(?:[a-z]{0,5})(?![a-z])")
_WINDOWS = {
    "h": (SECONDS, 3600.0),
    "d": (SECONDS, DAY),
    "w": (SECONDS, 7 * DAY),
    "m": (MONTHS, 1),
    "y": (MONTHS, 12),
}
_LARGE_AMOUNT = re.compile(r"\$|\d,\d{3}")
_SAMPLED_ROWS = 100
_KOREA = timedelta(hours=9)
_KEY = Field("", "id")  # a number that keys a record
_BRACKETED_PERCENT = re.compile(r"\(([\d.]{1,8})\)\s{0,3}%")
_SQUASHED_DATE = re.compile(rf"({MONTH_NAME}) ?(\d\d?), ?(?=(?:19|20)\d\d)")
_BROKEN = re.compile(r"(?<=\d)\s*\n\s*(?=[mb]illion|%)|(?<=\S)[ \t]{2,}(?=[mb]illion|%|\d\d?,\s)")


class Evidence:
    """Never the agent's own words: not its earlier answers, its reasoning or its tool arguments."""

    def __init__(self, turn: Turn) -> None:
        self.sources: list[Source] = []
        self.facts: list[Fact] = []
        self.dates: list[tuple[Date, Record]] = []
        self.clocks: list[tuple[Clock, Record, Field]] = []
        self.identifiers: dict[float, str] = {}  # with their source; they are no amounts
        self.collections: list[Record] = []  # lists and objects, whose items can be counted
        self._fields: dict[tuple[str, str], Field] = {}
        self._pending: list[Record] = []  # a queue, since nesting can be deeper than Python's stack
        for source, content in told(turn):
            self.sources.append(source)
            self._add(content, UNNAMED, Record(source))
            for record in self._pending:
                self._open(record)
            self.collections += self._pending
            self._pending = []

    def _open(self, record: Record) -> None:
        content = record.content
        if isinstance(content, dict):
            for key, value in content.items():
                self._add(value, self._field(str(key), record), record)
        elif is_table(content):
            self._add_table(content, record)
        else:
            field = Field("", record.name)
            for index, value in enumerate(content):
                if isinstance(value, dict | list | tuple):
                    self._pending.append(Record(record.source, f"[{index}]", record, value))
                else:
                    self._add(value, field, record)

    def _field(self, key: str, record: Record) -> Field:
        parent = "" if record.name.startswith("[") else record.name
        if not (field := self._fields.get((key, parent))):
            field = self._fields[key, parent] = Field(key, parent)
            if _FIGURE_IN_KEY.search(key):  # {"2024-05-01": ...}, {"return_3m": ...}
                self._add_text(key, _KEY, record)
                for number, letter in _WINDOW.findall(key):
                    unit, worth = _WINDOWS[letter]
                    window = Amount(0, 0, int(number) * worth, worth, unit, worth)
                    self.facts.append(Fact(window.size, Field(key), Record(record.source), window))
        return field

    def _add(self, value: Any, field: Field, record: Record) -> None:
        if isinstance(value, str):
            self._add_text(value, field, record)
        elif isinstance(value, dict | list | tuple):
            self._pending.append(Record(record.source, field.name, record, value))
        elif isinstance(value, int | float):
            if not isinstance(value, bool) and abs(value) < 1e30:
                self._keep(Fact(float(value), field, record))
                if isinstance(value, int) and (19e6 < value < 21e6 or field.is_about_time):
                    self._add_packed_moment(str(value), field, record)
        elif value is not None:
            self._add_text(str(value), field, record)

    def _keep(self, fact: Fact) -> None:
        if fact.value >= 1e6 and fact.is_identifier:
            self.identifiers.setdefault(fact.value, fact.record.source.name)
        else:
            self.facts.append(fact)

    def _add_text(self, text: str, field: Field, record: Record) -> None:
        if text.isdigit() and text.isascii() and (len(text) in (8, 12, 14) or field.is_about_time):
            self._add_packed_moment(text, field, record)
        if _NUMBER.fullmatch(text):
            self._keep(Fact(float(text), field, record))
        elif date := _ISO_DATE.fullmatch(text):
            self.dates.append((Date(0, 0, *map(int, date.groups())), record))
        elif (field.name or record.is_row) and (amount := cell_amount(text)):
            self.facts.append(Fact(amount.value, field, record, amount))
        elif field.name and (span := _duration_in(text, field)):
            self.facts.append(Fact(span.size, field, record, span))
        elif (value := decoded(text)) is not None:
            self._add(value, field, record)
        else:
            record.source.texts.append(text)
            if _HAS_DIGIT.search(text) and (not text.startswith("http") or " " in text):
                self._add_prose(_mended(text), field, record)

    def _add_prose(self, text: str, field: Field, record: Record) -> None:
        for part in split_tables(text):
            if not isinstance(part, str):
                self._pending.append(Record(record.source, field.name, record, part))
                continue
            paragraph = Record(record.source, field.name, record, part)
            for figure in read(part):
                if isinstance(figure, Amount):
                    self._keep(Fact(figure.value, UNNAMED, paragraph, figure))
                elif isinstance(figure, Date):
                    self.dates.append((figure, paragraph))
                else:
                    self.clocks.append((figure, paragraph, field))

    def _add_table(self, rows: list[list[Any]], table: Record) -> None:
        header_rows, names = headings(rows)
        fields = [Field(name) for name in names]
        for field, column in zip(fields, zip_longest(*rows[:_SAMPLED_ROWS], fillvalue=""), strict=False):
            text = " ".join(map(str, column))
            field.holds_amounts = "%" not in text and bool(_LARGE_AMOUNT.search(text))
        for number, cells in enumerate(rows):
            heading = cells[0] if cells and isinstance(cells[0], str) else ""
            row = Record(table.source, heading or f"[{number}]", table, is_row=True)
            for cell, field in zip(cells, fields, strict=False):
                if number < header_rows:
                    self._add(cell, UNNAMED, Record(table.source, parent=table))
                else:
                    self._add(cell, field, row)

    def _add_packed_moment(self, digits: str, field: Field, record: Record) -> None:
        """20261026, "152407" under a key such as `trade_time`, or seconds or milliseconds since 1970."""
        if date := _PACKED_DATE.fullmatch(digits):
            self.dates.append(
                (Date(0, 0, int(date[1]), int(date[2]), int(date[3]) if date[3] else None), record)
            )
            if date[4]:
                self.clocks.append((Clock(0, 0, (int(date[4]) * 60 + int(date[5]),)), record, field))
        if not field.is_about_time:
            return
        if time := _PACKED_TIME.fullmatch(digits):
            second = int(time[3]) if time[3] else None
            self.clocks.append((Clock(0, 0, (int(time[1]) * 60 + int(time[2]),), second), record, field))
        elif len(digits) in (10, 13):
            utc = datetime.fromtimestamp(int(digits[:10]), UTC)
            for moment in (utc, utc + _KOREA):
                self.dates.append((Date(0, 0, moment.year, moment.month, moment.day), record))
                self.clocks.append(
                    (Clock(0, 0, (moment.hour * 60 + moment.minute,), moment.second), record, field)
                )


def _mended(text: str) -> str:
    """Without the markup, line breaks and brackets that part a number from its unit."""
    text = plain(_MARKUP.sub("", text)).replace("\f", "\n")
    if ",20" in text or ",19" in text:  # some PDF readers drop the spaces
        text = _SQUASHED_DATE.sub(r" \1 \2, ", text)
    if "\n" in text or "  " in text:
        text = _BROKEN.sub(" ", text)
    return _BRACKETED_PERCENT.sub(r"(\1%)", text) if ")" in text else text


def _duration_in(text: str, field: Field) -> Amount | None:
    """ "PT2H30M", or "02:30:00"  in a field that is named a duration."""
    found = _ISO_DURATION.fullmatch(text) or (_SPAN.fullmatch(text) if _SPAN_KEY.search(field.name) else None)
    if not found:
        return None
    hours, minutes, seconds = (int(part or 0) for part in found.groups())
    return Amount(0, len(text), hours * 3600 + minutes * 60 + seconds, 1, SECONDS)
