"""Writes the tables of docs/settings.md from the docstrings of the settings classes and of their fields.

pydantic can read a field's docstring too, but would parse the source each time that a command starts.
"""

import ast
import inspect
import json
import sys
from collections.abc import Iterator
from datetime import time
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import SecretStr

from tracejury.settings import PER_EXPERIMENT, Settings

COMMAND = "python -m tracejury.settings.reference docs/settings.md"
_MARK = f"<!-- The rest is written from the settings classes by: {COMMAND} -->\n"


def updated(page: str) -> str:
    """The page, with everything after the mark written afresh."""
    return page[: page.index(_MARK)] + _MARK + "".join(f"{line}\n" for line in _sections())


def descriptions() -> dict[type, dict[str, str]]:
    """By class, the docstring under each field, or an empty one."""
    found = {}
    for subject in reversed(Settings.__mro__):
        if names := [name for name in inspect.get_annotations(subject) if name in Settings.model_fields]:
            written = dict(_docstrings(subject))
            found[subject] = {name: " ".join(written.get(name, "").split()) for name in names}
    return found


def _docstrings(subject: type) -> Iterator[tuple[str, str]]:
    for pair in pairwise(ast.iter_child_nodes(ast.parse(inspect.getsource(subject)).body[0])):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, text


def _sections() -> Iterator[str]:
    for subject, meanings in descriptions().items():
        title, _, lead = inspect.cleandoc(subject.__doc__ or "").partition("\n\n")
        yield from ("", f"### {title.removesuffix('.')}", "", " ".join(lead.split()), "")
        yield from ("| Setting | Default | Meaning | Notes |", "|---|---|---|---|")
        yield from (_row(name, meaning) for name, meaning in meanings.items())


def _row(name: str, meaning: str) -> str:
    field = Settings.model_fields[name]
    types = list(_within(field.annotation))
    if choices := [f"`{each}`" for kind in types if get_origin(kind) is Literal for each in get_args(kind)]:
        meaning += f" The choices are {', '.join(choices[:-1])} and {choices[-1]}."
    marks = {"secret": SecretStr in types, "per experiment": name in PER_EXPERIMENT}
    notes = ", ".join(mark for mark, holds in marks.items() if holds)
    cells = (f"`{name}`", _written(field.get_default(call_default_factory=True)), meaning, notes)
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _within(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _within(argument)


def _written(default: object) -> str:
    if default in (None, [], {}):
        return "not set"
    if isinstance(default, Path):
        default = f"~/{default.relative_to(Path.home())}"
    elif isinstance(default, time):
        default = f"{default:%H:%M}"
    return f"`{json.dumps(default)}`"


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(updated(path.read_text(encoding="utf-8")), encoding="utf-8")
