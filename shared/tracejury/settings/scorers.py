"""Which scorers run, and their options."""

import json
import re
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, field_validator
from pydantic_settings import NoDecode

MUST_PASS = ("compliance", "pii_leak")
MLFLOW_CHOICES = ("all", "pass_fail", "none")  # what `mlflow_scorers` may hold besides names


class ScorerSettings(BaseModel):
    """Scorers.

    These choose the [scorers](scorers.md). In a variable, a list of scorers may also be written with commas
    between the names.
    """

    scorers_on: Annotated[list[str], NoDecode] = []
    """The optional scorers to run, such as `faithfulness` or those for
    [whole conversations](scorers.md#conversations)."""
    scorers_off: Annotated[list[str], NoDecode] = []
    """The scorers to leave out."""
    must_pass: Annotated[list[str], NoDecode] = list(MUST_PASS)
    """The scorers whose failure [fails a golden attempt](golden-runs.md#what-counts), whatever its case
    expects."""
    mlflow_scorers: Annotated[list[str], NoDecode] = ["all"]
    """Whose verdicts are [written to MLflow](scoring.md#write-fewer-assessments): `all`, `pass_fail`, `none`
    or scorers' names. Every scorer still runs."""
    sample_rates: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    """The share of traces that a scorer judges, from 0 to 1, such as `{ compliance = 0.2 }`. A scorer that is
    not listed judges all."""
    conversation_quiet_minutes: float = Field(30, ge=0, le=7 * 24 * 60)
    """How many minutes must pass after a conversation's last turn before it is judged as a whole."""
    own_scorers: Annotated[list[str], NoDecode] = []
    """[Your own scorers](extending.md): functions such as `checks.py:names_currency`, rubric files and MLflow
    scorers."""
    own_scorer_timeout: float = Field(30, gt=0, le=3600)
    """How many seconds one call of a function in `own_scorers` may take."""
    rules_file: Path | None = None
    """A file of [compliance rules](scorers.md#compliance-rules), which replaces the shipped rules for
    financial advice."""
    tool_error_patterns: list[str] = []
    """Regular expressions that [mark a tool's reply as an error](code-scorers.md#your-own-patterns), besides
    the built-in signs."""

    @field_validator("scorers_on", "scorers_off", "must_pass", "mlflow_scorers", "own_scorers", mode="before")
    @classmethod
    def _names(cls, value: object) -> object:
        """A variable may hold a JSON list or names with commas between them."""
        if not isinstance(value, str):
            return value
        if value.lstrip().startswith("["):
            return json.loads(value)
        return [name.strip() for name in value.split(",") if name.strip()]

    @field_validator("tool_error_patterns")
    @classmethod
    def _compiles(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}.") from None
        return patterns
