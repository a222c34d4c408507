"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

AsJson = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
Experiment = Annotated[str | None, Option(help="MLflow experiment, by name or id.", metavar="NAME")]
Date = Annotated[str | None, Option(help="YYYY-MM-DD, today or yesterday (the default).", metavar="DAY")]
Rules = Annotated[Path | None, Option(help="Compliance rules to judge by.", metavar="FILE")]
FetchParallel = Annotated[int | None, Option(help="Traces read at once, per replica (default 8).")]
JudgeParallel = Annotated[int | None, Option(help="Traces judged at once, per replica (default 3).")]
GoldenSet = Annotated[str | None, Option("--set", help="Golden set (default: the only one).", metavar="NAME")]
GoldenVersion = Annotated[
    int | None, Option(min=1, help="The golden set's version (default: the latest).", metavar="N")
]
