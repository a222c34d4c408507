"""Text in a CSV cell that a spreadsheet would take for a formula."""

import re

# With apostrophes in front too, so that guarding can be undone.
_RISKY = re.compile(r"\s*'*[=+\-@＝＋－＠]|'+0")
_GUARDED = re.compile(r"'(?=\s*'*[=+\-@＝＋－＠]|'*0)")
_KEEPS_ZEROS = re.compile(r'="([^"]*)"')


def guarded(text: str) -> str:
    return f"'{text}" if _RISKY.match(text) else text


def unguarded(cell: str) -> str:
    """Also reads '005930 and ="005930", the two ways in which people protect a code's zeros."""
    if quoted := _KEEPS_ZEROS.fullmatch(cell):
        return quoted[1]
    return cell[1:] if _GUARDED.match(cell) else cell
