"""Walks a JSON value, and gives each text and number together with the field that names it."""

import ast
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from tracejury.masking.fields import Field, field_named, fields_of
from tracejury.masking.search import search
from tracejury.masking.sensitive import Certainty, SensitiveValue
from tracejury.masking.shapes import is_card

NO_FIELD = Field()

_HEADINGS = frozenset(
    {"columns", "cols", "column_names", "columnnames", "headers", "header", "fields", "keys"}
)
_LABELS = ("field", "field_name", "fieldname", "key", "label", "attribute", "column", "name", "항목", "type")
_VALUES = frozenset(
    {"value", "values", "val", "number", "field_value", "fieldvalue", "old_value", "new_value", "값", "내용"}
)
_NAMES_A_NUMBER = frozenset({"phone", "card", "account", "resident", "bank"})
_HOLDS_A_NUMBER = frozenset({"secret", "code", "birth", "passport", "licence", "postcode"})
_PLAIN_KEY = re.compile(r"[a-z_]{1,19}|[a-z]+(?:[A-Z][a-z]+){1,3}")
_ESCAPED_LETTER = re.compile(r"\\u(?!00[0-7]|[dD][89a-fA-F])([0-9a-fA-F]{4})")
_PRINTED = re.compile(r"\s*[\[(]{0,2}[{(\[]'")  # as Python prints a dict or rows
_RECORD_START = re.compile(r'\{\s*"')
_LONGEST_PRINTED = 200_000
_WIDEST_REMEMBERED = 200
_FALSE_STARTS = 10

_usual_fields = lru_cache(maxsize=2048)(fields_of)


class Walk:
    """Copies a value, with each text, key and telling number put through change(text, its field).

    A number is telling when its field names it, when it is a card's, or when `is_known` says so.
    """

    def __init__(
        self, change: Callable[[str, Field], str], is_known: Callable[[str], object] | None = None
    ) -> None:
        self._change, self._is_known = change, is_known

    def __call__(self, value: Any, field: Field = NO_FIELD) -> Any:
        if isinstance(value, str):
            return self._text(value, field)
        if type(value) is int or type(value) is float:
            return self._number(value, field)
        if isinstance(value, dict):
            return self._record(value, field)
        if isinstance(value, list | tuple):
            if value and isinstance(value[0], list | tuple) and (headings := _headings(value[0])):
                return [self._row(value[0], (), field), *self._rows(value[1:], headings, field)]
            return self._row(value, (), field)
        return value

    def _text(self, text: str, field: Field) -> str:
        if len(text) < 8:
            return self._change(text, field)
        if "{" in text or "[" in text:
            with suppress(RecursionError):  # nested deeper than any real reply: searched as plain text
                if (inner := _as_json(text)) is not None:
                    changed = self(inner, field)
                    return text if changed == inner else json.dumps(changed, ensure_ascii=False)
                for inner in _records_inside(text):  # only to be seen: the text keeps its spelling
                    self(inner, field)
        if "\\u" in text:  # JSON that was cut short still hides Hangul behind escapes
            readable = _ESCAPED_LETTER.sub(lambda escape: chr(int(escape[1], 16)), text)
            return text if (changed := self._change(readable, field)) == readable else changed
        return self._change(text, field)

    def _number(self, number: float, field: Field) -> float | str:
        named = field.cue in _NAMES_A_NUMBER or field.holds in _HOLDS_A_NUMBER
        if not named and not 1e6 <= abs(number) < 1e24:
            return number
        digits = str(number).removesuffix(".0")
        if (
            named
            or (self._is_known and self._is_known(digits))
            or (number > 1e13 and not digits.endswith("0000") and is_card(digits))
        ):
            return number if (changed := self._change(digits, field)) == digits else changed
        return number

    def _record(self, record: dict[Any, Any], parent: Field) -> dict[Any, Any]:
        keys = tuple(record)
        changeable, headed, labelled = (
            _layout(keys) if len(keys) <= _WIDEST_REMEMBERED else (True, None, None)
        )
        names = keys
        if labelled and isinstance(label := record[labelled], str) and _names_something(label):
            names = tuple(label if str(key).lower() in _VALUES else key for key in keys)
        headings = _headings(record[headed]) if headed else ()
        items = [
            self._rows(item, headings, field)
            if headings and key != headed and isinstance(item, list)
            else self(item, field)
            for (key, item), field in zip(
                record.items(), _fields(names, record.values(), parent), strict=True
            )
        ]
        if changeable:
            keys = tuple(key if _PLAIN_KEY.fullmatch(str(key)) else self(key) for key in keys)
        return dict(zip(keys, items, strict=True))

    def _rows(self, rows: Sequence[Any], headings: tuple[str, ...], parent: Field) -> list[Any]:
        if rows and not isinstance(rows[0], list | tuple | dict):
            return self._row(rows, headings, parent)
        return [
            self._row(row, headings, parent) if isinstance(row, list | tuple) else self(row, parent)
            for row in rows
        ]

    def _row(self, row: Sequence[Any], headings: tuple[str, ...], parent: Field) -> list[Any]:
        if len(row) == 2 and isinstance(row[0], str) and _names_something(row[0]) and not _headings(row, 2):
            headings = ("", row[0])  # a label and its value
        if len(row) != len(headings):
            return [self(item, parent) for item in row]
        return list(map(self, row, _fields(headings, row, parent)))


def sightings(value: Any, field: Field = NO_FIELD) -> list[tuple[SensitiveValue, str, Field]]:
    """Each finding in a JSON value, published ones too, with the text and the field that hold it."""
    seen: list[tuple[SensitiveValue, str, Field]] = []

    def note(text: str, field: Field) -> str:
        if findings := search(text, field):
            seen.extend((finding, text, field) for finding in findings)
        return text

    with suppress(RecursionError):  # what lies that deep is cut off before anything is sent or stored
        Walk(note)(value, field)
    return seen


def find_in_value(value: Any) -> list[SensitiveValue]:
    """The personal data in every text and number of a JSON value."""
    return [finding for finding, _, _ in sightings(value) if finding.certainty != Certainty.PUBLISHED]


def _fields(keys: tuple[Any, ...], items: Any, parent: Field) -> list[Field]:
    read = _usual_fields if len(keys) <= _WIDEST_REMEMBERED else fields_of
    return read(keys, tuple(map(type, items)), parent)


@lru_cache(maxsize=2048)
def _layout(keys: tuple[Any, ...]) -> tuple[bool, Any, Any]:
    """Whether a key could hold data, which key lists a table's headings, and which one labels a value."""
    by_name = {str(key).lower(): key for key in keys}
    headed = next((key for name, key in by_name.items() if name in _HEADINGS), None)
    labels = (by_name[name] for name in _LABELS if name in by_name)
    labelled = next(labels, None) if _VALUES & by_name.keys() else None
    return not all(_PLAIN_KEY.fullmatch(str(key)) for key in keys), headed, labelled


def _headings(row: Any, telling: int = 1) -> tuple[str, ...]:
    """The row as a table's headings, if enough of them name personal data."""
    if not isinstance(row, list | tuple):
        return ()
    names = tuple(each.get("name") if isinstance(each, dict) else each for each in row)
    if not all(isinstance(name, str) for name in names) or sum(map(_names_something, names)) < telling:
        return ()
    return tuple(map(str, names))


def _names_something(label: Any) -> bool:
    field = field_named(label) if len(label) <= 40 else NO_FIELD
    return field.cue in _NAMES_A_NUMBER or field.holds is not None


def _as_json(text: str) -> Any:
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return json.loads(text, strict=False, object_pairs_hook=_without_repeats)
    except ValueError:
        return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a repeated key would hide its first value from the search")
    return fields


def _records_inside(text: str) -> Iterator[Any]:
    """A value as Python prints it, or the JSON objects in an error message, a log or a code block."""
    if len(text) <= _LONGEST_PRINTED and _PRINTED.match(text):
        with suppress(ValueError, TypeError, SyntaxError, MemoryError):
            yield ast.literal_eval(text.strip())
        return
    position, failures, decoder = 0, 0, json.JSONDecoder(strict=False)
    while failures < _FALSE_STARTS and (start := _RECORD_START.search(text, position)):
        try:
            record, position = decoder.raw_decode(text, start.start())
        except ValueError as error:
            position, failures = max(getattr(error, "pos", 0), start.end()), failures + 1
        else:
            yield record
