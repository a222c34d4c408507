"""Lists and tool arguments, as people write them in one cell."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tracejury.turn import ANY_TOOL

LISTS = ("expected_tools", "guidelines", "expected_sources")

_BULLET = re.compile(r"\A(?:[-*]\s+|[•·]\s*|\d{1,2}[.)]\s+)")
_STARTS_AS_LIST = re.compile(r"""\[\s*["'“‘{\]]|\[[\d,\s]*\]\Z""")
_PAIR = re.compile(r"(?:\A|[\n,;&])\s*([^\W\d][\w.-]*)\s*(?:=|:(?!//))\s*")


class BadCell(ValueError):
    """Completes "the <column> cell ..."."""


def read_list(column: str, text: str) -> tuple[str, ...]:
    if _STARTS_AS_LIST.match(text):
        items = read_data(text)
        if not isinstance(items, list) or not all(isinstance(item, str | int) for item in items):
            raise BadCell('is not a list of texts: write ["a", "b"], or one on each line')
    else:
        items = [_BULLET.sub("", item.strip()) for item in _split(column, text)]
    return tuple(dict.fromkeys(filter(None, (str(item).strip() for item in items))))


def _split(column: str, text: str) -> list[str]:
    if column == "guidelines":  # sentences have commas of their own
        return text.split("\n")
    if text.startswith("[") and text.endswith("]") and text.count("[") == 1:
        text = text[1:-1]
    # A comma inside a link is part of it.
    pieces = re.split(r"[\n|→]|->|[,;](?=\s|https?://)", text)
    return [item for piece in pieces for item in ([piece] if "://" in piece else re.split("[,;]", piece))]


def write_list(column: str, items: Sequence[str]) -> str:
    """One on each line, unless that would be read back as something else."""
    plain = "\n".join(items)
    with suppress(BadCell):
        if read_list(column, plain) == tuple(items):
            return plain
    return json.dumps(items, ensure_ascii=False)


def read_arguments(text: str, tools: Sequence[str]) -> dict[str, tuple[dict[str, Any], ...]]:
    """By tool, or only the arguments: those of the one expected tool, or else of any call."""
    given = read_data(text) if text.startswith(("{", "[")) else _pairs(text)
    if not given:
        return {}
    if isinstance(given, dict) and all(map(_calls, given.values())):
        if tools and (strays := [name for name in given if name not in (*tools, ANY_TOOL)]):
            raise BadCell(
                f"names the tool {strays[0]!r}, which is not in expected_tools: "
                'add it there, or write {"tool": {"argument": value}}'
            )
        return {tool: _calls(calls) for tool, calls in given.items()}
    if not _calls(given):
        raise BadCell('is not a set of arguments: write {"tool": {"argument": value}}')
    return {tools[0] if len(tools) == 1 else ANY_TOOL: _calls(given)}


def _calls(value: Any) -> tuple[dict[str, Any], ...]:
    calls = value if isinstance(value, list) else [value]
    return tuple(calls) if all(isinstance(call, dict) for call in calls) else ()


def _pairs(text: str) -> dict[str, str]:
    before, *parts = _PAIR.split(text)
    names, values = parts[::2], [value.strip(" \n\"'") for value in parts[1::2]]
    if before or len(set(names)) < len(names):
        raise BadCell('cannot be read: write name=value with each name once, or {"tool": {"name": value}}')
    return dict(zip(names, values, strict=True))


def read_data(text: str) -> Any:
    """JSON, also with a word processor's quotes, or as Python and pandas print it."""
    for spelling in (text, text.translate(str.maketrans("“”‘’", "\"\"''"))):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                with warnings.catch_warnings(action="ignore"):
                    value = parse(spelling)
                # Only what the database can keep: no sets, NaN or halves of characters.
                return json.loads(json.dumps(value, ensure_ascii=False, allow_nan=False).encode())
    raise BadCell('is not valid JSON: check its brackets, and put text and codes such as "005930" in quotes')
