"""Printing: results on standard output, everything else on standard error.

Rich is imported on first use, so that every command can import this at no cost.
"""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVarTuple

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

Shown = TypeVarTuple("Shown")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def console(stderr: bool = False) -> "Console":
    """Markup and emoji codes are off, so that users' text stays text."""
    from rich.console import Console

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


def say(text: str = "", style: str | None = None) -> None:
    """Prints lines of a result, without escape sequences and without breaking them."""
    console().print(plain(text), style=style, soft_wrap=True)


def table(first: str, *others: str) -> "Table":
    """One column of names, then columns of figures. A narrow terminal folds a cell, and never cuts one."""
    from rich import box
    from rich.table import Table

    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    made.add_column(first, no_wrap=True)
    for title in others:
        made.add_column(title, justify="right", overflow="fold")
    return made


def show_table(made: "Table") -> None:
    """Prints a table after an empty line, if it has rows."""
    if made.row_count:
        say()
        console().print(made)


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Shows a bar on a terminal, and yields the function to tell how many are done."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    terminal = console(stderr=True)
    columns = (TextColumn(title), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=terminal, transient=True, disable=not terminal.is_terminal) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.update(task, completed=done)


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, default=str))


def print_result(as_json: bool, record: object, view: Callable[[*Shown], object], *shown: *Shown) -> None:
    """Prints the record for a program, or calls the view for a person."""
    if as_json:
        print_json(record)
    else:
        view(*shown)


def note(sentence: str) -> None:
    print(plain(sentence), file=sys.stderr)
