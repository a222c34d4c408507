"""Where a trace keeps its question and answer, when the usual places do not hold them."""

from pydantic import BaseModel


class ExtractionSettings(BaseModel):
    question_path: str | None = None
    answer_path: str | None = None
