"""Reading a file's rows, whichever format it is in."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from tracejury.errors import BadInput
from tracejury.sheets.formulas import unguarded
from tracejury.sheets.rows import HEADER_WITHIN, MAX_ROWS, Columns, Line, Row, Table, row_of, rows_under
from tracejury.sheets.yaml_files import WHOLE, as_json

MAX_MB = 20

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SEPARATORS = ",;\t|"
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*")  # so a JSON array, or joined files, read the same
_FENCED = re.compile(r"\A```\w*\r?\n(.*\n)```\s*\Z", re.DOTALL)  # as it is copied from a chat
_STARTS_AS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')


def read_table(path: Path, columns: Columns) -> Table:
    """At least one row, or BadInput."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_MB * 10**6 + 1)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_MB * 10**6:
        raise BadInput(f"{path.name} is larger than {MAX_MB} MB: split it, or remove what is not needed.")
    if data.startswith(_OLD_OFFICE):
        raise BadInput(f"{path.name} is an old or encrypted workbook: save it as .xlsx with no password.")
    table = Table()
    if data.startswith(_ZIP):
        rows = _from_workbook(data, path.name, columns, table)
    else:
        text = _FENCED.sub(r"\n\1", _decoded(data, path.name))
        if path.suffix.lower() in (".yaml", ".yml"):
            text = as_json(text, path.name, MAX_MB)
        is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or _STARTS_AS_JSON.match(text)
        rows = (_from_json if is_json else _from_csv)(text, path.name, columns, table)
    table.rows = list(islice(rows, MAX_ROWS + 1))
    if len(table.rows) > MAX_ROWS:
        raise BadInput(f"{path.name} has more than {MAX_ROWS:,} rows: split it.")
    if not table.rows:
        raise BadInput(f"{path.name} has no rows to read: fill some in.")
    return table


def _decoded(data: bytes, name: str) -> str:
    for encoding in ("utf-8-sig", "cp949"):
        with suppress(UnicodeDecodeError):
            return data.decode(encoding)
    raise BadInput(f'{name} is neither UTF-8 nor CP949 text: save it as "CSV UTF-8" or as .xlsx.')


def _no_header(name: str, columns: Columns) -> BadInput:
    return BadInput(f"{name} has no header: a row near the top must name {', '.join(columns.required)}.")


def _from_workbook(data: bytes, name: str, columns: Columns, table: Table) -> Iterator[Row]:
    from tracejury.sheets.workbook import sheets_in  # openpyxl is slow to import

    found = False
    for title, lines in sheets_in(data, name):
        if header := columns.header_in(lines):
            found, index = True, header[1]
            yield from rows_under(lines[index], lines[index + 1 :], columns, f"{name}, sheet {title}", table)
        else:
            table.ignored_sheets.append(title)
    if not found:
        raise _no_header(name, columns)


def _from_csv(text: str, name: str, columns: Columns, table: Table) -> Iterator[Row]:
    csv.field_size_limit(MAX_MB * 10**6)
    # The separator is the one that makes the best header. Counting signs would be misled by the questions.
    headers = {
        separator: header
        for separator in _SEPARATORS
        if (header := columns.header_in(list(islice(_lines(text, separator, name, False), HEADER_WITHIN))))
    }
    if not headers:
        raise _no_header(name, columns)
    separator = max(headers, key=lambda each: headers[each][0])
    number, headings = next(islice(_lines(text, separator, name, False), headers[separator][1], None))

    def body() -> Iterator[Line]:
        for line in _lines(text, separator, name, strict=True, after=number):
            if any(line[1][len(headings) :]):
                raise BadInput(
                    f"{name}, row {line[0]}: it has more cells than the header: "
                    f"put double quotes around text that contains {separator!r}."
                )
            yield line

    return rows_under((number, headings), body(), columns, name, table)


def _lines(text: str, separator: str, name: str, strict: bool, after: int = 0) -> Iterator[Line]:
    """Numbered as a spreadsheet would show them. Titles, up to row `after`, may be loosely quoted."""
    file, number = io.StringIO(text, newline=""), after
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
    for _ in islice(csv.reader(file, **dialect), after):
        pass
    try:
        for number, cells in enumerate(csv.reader(file, strict=strict, **dialect), after + 1):
            if any(map(str.strip, cells)):
                yield number, [unguarded(cell.strip()) for cell in cells]
    except csv.Error:
        raise BadInput(
            f"{name}, row {number + 1}: a quoted cell does not end at a separator: "
            'close its quotes, and write a quote inside it as "".'
        ) from None


def _from_json(text: str, name: str, columns: Columns, table: Table) -> Iterator[Row]:
    assigned: dict[tuple[str, ...], dict[int, str]] = {}
    for place, record in _records(text, name, columns, table):
        if not isinstance(record, dict):
            raise BadInput(f"{place}: it is not a JSON object: write one object on each line.")
        headings, values = tuple(record), list(record.values())
        if headings not in assigned:
            assigned[headings] = columns.assign(headings, place, table)
        row = row_of(place, {column: _text(values[index]) for index, column in assigned[headings].items()})
        if row.cells or any(values):
            yield row


def _records(text: str, name: str, columns: Columns, table: Table) -> Iterator[tuple[str, Any]]:
    decoder = json.JSONDecoder(parse_float=Decimal, strict=False)  # Decimal: 1.10 stays as it is written
    line, counted, end = 1, 0, 0
    while (gap := _BETWEEN_RECORDS.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        place = f"{name}, line {line}"
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deep or too long")
            raise BadInput(f"{place}: it is not valid JSON ({cause}): correct it.") from None
        is_document = isinstance(record, dict) and set(map(columns.named_by, record)).isdisjoint(
            columns.required
        )
        keys = (WHOLE, *columns.lists) if is_document else ()
        if key := next((each for each in keys if isinstance(record.get(each), list)), None):
            table.ignored_columns += [each for each in record if each != key]
            yield from ((f"{name}, entry {number}", each) for number, each in enumerate(record[key], 1))
        elif _holds_columns(record, columns):
            lists = (each.values() if isinstance(each, dict) else each for each in record.values())
            if len(set(map(len, record.values()))) > 1:
                raise BadInput(f"{place}: its columns differ in length: give each one value for every row.")
            for number, values in enumerate(zip(*lists, strict=True), 1):
                yield f"{name}, entry {number}", dict(zip(record, values, strict=True))
        else:
            yield place, record


def _holds_columns(record: Any, columns: Columns) -> bool:
    """Whether it is a whole table: lists, as `Dataset.to_dict()` gives, or pandas' values by row number."""
    if not isinstance(record, dict):
        return False
    if all(isinstance(each, dict) and all(map(str.isdigit, each)) for each in record.values()):
        return any(record.values())
    required = [each for heading, each in record.items() if columns.named_by(heading) in columns.required]
    # A list of messages is one question.
    return all(isinstance(each, list) for each in record.values()) and any(
        isinstance(value, str) for each in required for value in each
    )


def _text(value: Any) -> str:
    if value is None or value != value:  # pandas writes an empty cell as NaN
        return ""
    if isinstance(value, Decimal):
        return format(value, "f") if abs(value.adjusted()) < 30 else str(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=float)
