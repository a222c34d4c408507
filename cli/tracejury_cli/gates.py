"""The flags of a gate, and its result, for `golden run` and `check`."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tracejury.errors import BadInput
from tracejury.files import replacing
from tracejury_cli.commands.options import rate_of
from tracejury_cli.output import note, plain, say

if TYPE_CHECKING:
    from tracejury.golden.gate import Gate

FailUnder = Annotated[
    list[str] | None,
    Option(
        help="Exit 1 if success, or this scorer's pass rate, is lower: 90% or compliance=100%. Repeatable.",
        metavar="[SCORER=]RATE",
    ),
]
Junit = Annotated[Path | None, Option(help="Also write JUnit XML.", metavar="FILE")]


def gate_of(fail_under: Sequence[str] | None, on_regression: bool = False) -> "Gate":
    """Of two floors for one rate, the higher holds."""
    from tracejury.golden.gate import Gate
    from tracejury.golden.targets import SUCCESS

    floors: dict[str, float] = {}
    for text in fail_under or ():
        scorer, _, rate = text.rpartition("=")
        name = scorer.strip() or SUCCESS
        floors[name] = max(floors.get(name, 0), rate_of("--fail-under", rate) or 0)
    return Gate(floors, on_regression)


def show_gate(reasons: Sequence[str], as_json: bool = False) -> None:
    sentence = f"Gate failed: {plain('; '.join(reasons), 500)}" if reasons else "Gate passed"
    if as_json:
        note(sentence)
    else:
        say(f"\n{sentence}", "red" if reasons else "green")


def require_writable(path: Path) -> None:
    """Tries the path, so that a wrong one is told before the run."""
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            path.open("ab").close()
        if path.is_file() or not path.exists():
            tempfile.TemporaryFile(dir=path.resolve().parent).close()


def write_junit(path: Path, content: bytes) -> None:
    is_stream = path.exists() and not path.is_file()  # such as /dev/stdout
    with _writing(path), path.open("wb") if is_stream else replacing(path) as file:
        file.write(content)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None
