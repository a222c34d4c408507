"""Writing rows so that a spreadsheet shows each cell as text, never as a formula."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tracejury.errors import BadInput
from tracejury.files import replacing
from tracejury.sheets.formulas import guarded

Rows = Sequence[Mapping[str, Any]]

_LONGEST_CELL = 32_767  # Excel's limit
# What XML cannot hold, and text that would be read as Excel's escape for it.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """In the format that the file's name ends in. Only JSON Lines keeps values that are not text."""
    match path.suffix.lower():
        case ".csv":
            data = as_csv(columns, rows).encode("utf-8-sig")  # without the mark, Excel garbles Hangul
        case ".xlsx":
            data = _as_workbook(columns, rows)
        case ".jsonl":
            data = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
        case _:
            raise BadInput(f"{path.name} names no format: end it in .csv, .xlsx or .jsonl.")
    try:
        with replacing(path) as file:
            file.write(data)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None


def as_csv(columns: Sequence[str], rows: Rows) -> str:
    out = io.StringIO()
    # All quoted: a spreadsheet set to semicolons would otherwise start a new cell at ";=".
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(map(guarded, line) for line in _grid(columns, rows))
    return out.getvalue()


def _grid(columns: Sequence[str], rows: Rows) -> list[list[str]]:
    return [list(columns), *([str(row.get(name, "")) for name in columns] for row in rows)]


def _as_workbook(columns: Sequence[str], rows: Rows) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    book, grid, wrapped = Workbook(), _grid(columns, rows), Alignment(wrap_text=True, vertical="top")
    sheet = book.worksheets[0]
    sheet.freeze_panes = "A2"
    for index, texts in enumerate(zip(*grid, strict=True), 1):
        dimensions = sheet.column_dimensions[get_column_letter(index)]
        dimensions.width = min(60, max(map(len, texts)) + 4)
        dimensions.number_format = "@"  # so that 005930 keeps its zeros in new rows too
        for number, text in enumerate(texts, 1):
            escaped = _TO_ESCAPE.sub(lambda sign: f"_x{ord(sign[0]):04X}_", text)
            if len(escaped) > _LONGEST_CELL:
                raise BadInput(f"The {texts[0]} of row {number} is too long for Excel: write .jsonl instead.")
            cell = sheet.cell(number, index, escaped or None)
            cell.data_type, cell.number_format, cell.alignment = "s" if text else "n", "@", wrapped
        sheet.cell(1, index).font = Font(bold=True)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()
