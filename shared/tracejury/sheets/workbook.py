"""The cells of an XLSX workbook, as the text that their author saw."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from tracejury.errors import BadInput
from tracejury.sheets.rows import Line, Unreadable

MAX_UNPACKED_MB = 50

_FORMAT_PART = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].'
    r"|(?P<general>(?i:General)|G/표준|@)|(?P<digits>[#0][#0,]*(?:\.[#0]*,*)?)|(?P<sign>.)"
)


def sheets_in(data: bytes, name: str) -> Iterator[tuple[str, list[Line]]]:
    """The visible sheets that hold anything, each with its rows that do."""
    values, formulas = _open(data, name)
    for sheet in values.worksheets:
        if sheet.sheet_state != "visible":
            continue
        grid: dict[int, dict[int, str | Unreadable]] = {}
        # iter_rows would make every cell up to the farthest one that was ever formatted.
        for (row, column), cell in sheet._cells.items():
            if text := _shown(cell, formulas[sheet.title].cell(row, column).data_type == "f"):
                grid.setdefault(row, {})[column] = text
        _fill_merged(grid, sheet)
        lines: list[Line] = [
            (number, [cells.get(column, "") for column in range(1, max(cells) + 1)])
            for number, cells in sorted(grid.items())
        ]
        if lines:
            yield sheet.title, lines


def _open(data: bytes, name: str) -> tuple[Any, Any]:
    """With the values that formulas last had, and with the formulas."""
    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            <= MAX_UNPACKED_MB * 1e6
        ):
            with warnings.catch_warnings(action="ignore"):  # about styles and drop-down lists
                return load_workbook(io.BytesIO(data), data_only=True), load_workbook(io.BytesIO(data))
    except Exception:  # openpyxl passes on whatever its parsers raise
        raise BadInput(f"{name} is damaged, or not an Excel workbook: save it again as .xlsx.") from None
    raise BadInput(f"{name} unpacks to more than {MAX_UNPACKED_MB} MB: save the table alone, or as CSV.")


def _fill_merged(grid: dict[int, dict[int, str | Unreadable]], sheet: Any) -> None:
    """A cell merged downwards, such as a conversation's name, stands for each row that it spans."""
    filled = {
        (row, area.min_col): text
        for area in sheet.merged_cells.ranges
        if (text := grid.get(area.min_row, {}).get(area.min_col))
        for row in range(area.min_row + 1, area.max_row + 1)
        if row in grid
    }
    for (row, column), text in filled.items():
        grid[row][column] = text


def _shown(cell: Any, is_formula: bool) -> str | Unreadable:
    value = cell.value
    if value is None:
        never_calculated = is_formula and cell.data_type == "n"
        return Unreadable("is a formula with no value: open the file and save it") if never_calculated else ""
    if cell.data_type == "e":
        return Unreadable(f"shows the error {value}: correct it")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _formatted(value, cell.number_format)
    if isinstance(value, datetime):
        if value.time() != time():
            return value.isoformat(" ", "seconds" if value.second else "minutes")
        has_day = "d" in re.sub(r'"[^"]*"|\[[^\]]*\]', "", cell.number_format).lower()
        return f"{value:%Y-%m-%d}" if has_day else f"{value:%Y-%m}"
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    return unescape(str(value)).strip()


def _formatted(value: float, number_format: str) -> str:
    """Zeros in front, separators, decimals, per cent and units. A negative number always has a minus."""
    number = Decimal(f"{value:.15g}")  # all that Excel keeps: 0.1 + 0.2 shows as 0.3
    parts = list(_FORMAT_PART.finditer(number_format.split(";")[0]))
    signs = [part["sign"] for part in parts]
    if sum(bool(part["digits"] or part["general"]) for part in parts) != 1 or "?" in signs:
        return format(number, "f")  # scientific notation, a fraction, a phone number
    size = abs(number).scaleb(2 * signs.count("%"))
    shown = (
        _digits(size, part["digits"])
        if part["digits"]
        else format(size, "f")
        if part["general"]
        else part["quoted"] or part["escaped"] or part["currency"] or part["sign"] or ""
        for part in parts
    )
    text = "".join(shown).strip()
    return f"-{text.lstrip('+▲△')}" if number < 0 else text


def _digits(size: Decimal, pattern: str) -> str:
    whole, _, fraction = pattern.rstrip(",").partition(".")
    size = size.scaleb(-3 * (len(pattern) - len(pattern.rstrip(","))))  # each last comma divides by 1,000
    rounded = size.quantize(Decimal(1).scaleb(-len(fraction)), ROUND_HALF_UP, Context(prec=400))
    before, _, after = format(rounded, ",f" if "," in whole else "f").partition(".")
    after = after.rstrip("0").ljust(fraction.count("0"), "0")
    return before.zfill(whole.count("0")) + (after and f".{after}")
