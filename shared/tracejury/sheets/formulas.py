"""Text in a CSV cell that a spreadsheet would take for a formula, and what it leaves of a broken one."""

import re

from tracejury.sheets.rows import Unreadable

_ERROR = r"#(?:N/A|NAME\?|REF!|VALUE!|DIV/0!|NUM!|NULL!|SPILL!)\Z"
# With apostrophes in front too, so that guarding can be undone.
_RISKY = re.compile(rf"\s*'*[=+\-@＝＋－＠]|'+0|'*{_ERROR}")
_GUARDED = re.compile(rf"'(?=\s*'*[=+\-@＝＋－＠]|'*0|'*{_ERROR})")
_KEEPS_ZEROS = re.compile(r'="([^"]*)"')


def guarded(text: str) -> str:
    return f"'{text}" if _RISKY.match(text) else text


def unguarded(cell: str) -> str | Unreadable:
    """Also reads '005930 and ="005930", the two ways in which people protect a code's zeros."""
    if re.match(_ERROR, cell):
        return Unreadable(f"shows the error {cell}: correct it")
    if quoted := _KEEPS_ZEROS.fullmatch(cell):
        return quoted[1]
    return cell[1:] if _GUARDED.match(cell) else cell
