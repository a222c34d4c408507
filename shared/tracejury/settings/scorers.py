"""Which scorers run, and their options."""

from pydantic import BaseModel


class ScorerSettings(BaseModel):
    tool_error_patterns: list[str] = []
