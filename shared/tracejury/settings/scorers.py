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
    scorers_on: Annotated[list[str], NoDecode] = []
    scorers_off: Annotated[list[str], NoDecode] = []
    must_pass: Annotated[list[str], NoDecode] = list(MUST_PASS)  # a failure of one fails a golden attempt
    mlflow_scorers: Annotated[list[str], NoDecode] = ["all"]  # whose verdicts become assessments
    sample_rates: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    conversation_quiet_minutes: float = Field(30, ge=0, le=7 * 24 * 60)
    own_scorers: Annotated[list[str], NoDecode] = []
    own_scorer_timeout: float = Field(30, gt=0, le=3600)  # seconds
    rules_file: Path | None = None
    tool_error_patterns: list[str] = []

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
