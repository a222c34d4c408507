"""Printing: results on standard output, everything else on standard error."""

import json
import re
import shutil
import sys

from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def console(stderr: bool = False) -> Console:
    """Markup and emoji codes are off, so that users' text stays text."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else shutil.get_terminal_size((120, 24)).columns
    return Console(file=stream, markup=False, emoji=False, highlight=False, width=width)


def plain(text: str, limit: int | None = None) -> str:
    """Users' text for a terminal: no escape sequences and, with a limit, one short line."""
    text = _CONTROL.sub("", text)
    if limit is None:
        return text
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, default=str))


def note(sentence: str) -> None:
    print(plain(sentence), file=sys.stderr)
