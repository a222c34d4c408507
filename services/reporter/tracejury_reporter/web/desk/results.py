"""A step's content as fields, lists and tables, even where it was cut for storing."""

import re
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from tracejury.db.queries.turns import CUT

_DEEPEST = 6
_MOST_COLUMNS, _LONGEST_CELL = 12, 80
_OPENS_JSON = re.compile(r'\s*[\[{][\s\[{]*"')  # prose may begin with a bracket too


def is_cut(content: Any) -> bool:
    return isinstance(content, str) and content.endswith(CUT)


def unfolded(content: Any, depth: int = 0) -> Any:
    """With the JSON inside its strings read too, as far as it goes."""
    if depth == _DEEPEST:
        return str(content) if isinstance(content, dict | list) else content
    if isinstance(content, str):
        content = _read(content.removesuffix(CUT) + "…" if is_cut(content) else content)
    if isinstance(content, dict):
        return {name: unfolded(value, depth + 1) for name, value in content.items()}
    return [unfolded(each, depth + 1) for each in content] if isinstance(content, list) else content


def _read(text: str) -> Any:
    if not text.endswith("…"):
        with suppress(ValueError):
            return from_json(text) if text.lstrip().startswith(("{", "[")) else text
    elif _OPENS_JSON.match(text):
        whole = text.rstrip("…0123456789.eE+-")  # half a number would read as another number
        for source in (whole + "…", whole):
            with suppress(ValueError):
                return from_json(source, allow_partial="trailing-strings") or text
    return text


def columns(value: list[Any]) -> list[str]:
    """Those of a list that reads well as a table, and none for any other."""
    if not (value[1:] and all(isinstance(row, dict) for row in value)):
        return []
    names = list(dict.fromkeys(name for row in value for name in row))
    cells = (cell for row in value for cell in row.values())
    fits = all(not isinstance(cell, dict | list) and len(str(cell)) <= _LONGEST_CELL for cell in cells)
    return names if fits and len(names) <= _MOST_COLUMNS else []
