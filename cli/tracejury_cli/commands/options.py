"""Flags that several commands share, and the settings that they override."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tracejury.errors import BadInput

if TYPE_CHECKING:
    from tracejury.settings import Settings

AsJson = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
Experiment = Annotated[str | None, Option(help="MLflow experiment, by name or id.", metavar="NAME")]
Date = Annotated[str | None, Option(help="YYYY-MM-DD, today or yesterday (the default).", metavar="DAY")]
Rules = Annotated[Path | None, Option(help="Compliance rules to judge by.", metavar="FILE")]
FetchParallel = Annotated[int | None, Option(help="Traces read at once, per replica (default 8).")]
JudgeParallel = Annotated[
    int | None, Option(help="Traces judged at once, per replica (default 3, or judge_max_in_flight).")
]
Warehouse = Annotated[
    str | None, Option(help="Databricks: the SQL warehouse that reads traces.", metavar="ID")
]
JudgeCredential = Annotated[
    str | None, Option(help="Databricks: the service credential that gives Bedrock keys.", metavar="NAME")
]
GoldenSet = Annotated[str | None, Option("--set", help="Golden set (default: the only one).", metavar="NAME")]
GoldenVersion = Annotated[
    int | None, Option(min=1, help="The golden set's version (default: the latest).", metavar="N")
]
Target = Annotated[
    str | None, Option(help="success, cost, tokens, latency, a metric or a scorer.", metavar="NAME")
]
Margin = Annotated[
    str | None, Option(help="Success that a lower cost may lose: 0.05 (the default) or 5%.", metavar="RATE")
]
Hypothesis = Annotated[str | None, Option(help="What the change should do, for the ledger.", metavar="TEXT")]


def load_settings(**flags: object) -> "Settings":
    """Imports the settings only now, because pydantic would slow --help down."""
    from tracejury import settings

    return settings.load_settings(**flags)


def rate_of(flag: str, text: str | None) -> float | None:
    if text is None:
        return None
    number = text.strip().removesuffix("%")
    try:
        rate = float(f"{number.strip()}e-2" if text.strip().endswith("%") else number)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise BadInput(f"{flag} {text} is not a rate: write it as 0.9 or as 90%.")
    return rate


def margin_of(text: str | None) -> float | None:
    margin = rate_of("--margin", text)
    if margin == 1:
        raise BadInput(f"--margin {text} would allow every case to fail: write one point as 0.01 or as 1%.")
    return margin
