"""Which model judges, and the limits on asking it."""

from pydantic import BaseModel


class JudgeSettings(BaseModel):
    judge_model: str | None = None
    judge_api_base: str | None = None
