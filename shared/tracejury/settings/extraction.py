"""Where a trace keeps its question and answer, when the usual places do not hold them."""

import re
from typing import NamedTuple

from pydantic import BaseModel, field_validator

_PATH = re.compile(r"(.+?)\.(inputs|outputs|attributes)((?:\.[^.]+)*)")


class SpanPath(NamedTuple):
    """`finish.outputs.final_response`: a span's name or `root`, a side of the span, then keys or indexes."""

    span: str
    side: str
    keys: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "SpanPath":
        match = _PATH.fullmatch(re.sub(r"\[(-?\d+)\]", r".\1", text.strip()))
        if not match:
            raise ValueError(
                f"{text!r} is not a path. Write the span's name (or root), then inputs, outputs or "
                "attributes, then the keys, as in finish.outputs.final_response."
            )
        return cls(match[1], match[2], tuple(match[3].split(".")[1:]))

    def __str__(self) -> str:
        return ".".join((self.span, self.side, *self.keys))


class ExtractionSettings(BaseModel):
    """Reading traces.

    These are for a trace that [keeps its question or answer in an unusual
    place](traces.md#when-your-trace-keeps-them-elsewhere).
    """

    question_path: str | None = None
    """Where a trace holds the question, such as `root.inputs.request.text`. Once it is set, no other place is
    tried."""
    answer_path: str | None = None
    """Where a trace holds the answer, such as `render.outputs.cards[-1].body`. Once it is set, no other place
    is tried."""

    @field_validator("question_path", "answer_path")
    @classmethod
    def _is_a_path(cls, text: str | None) -> str | None:
        return str(SpanPath.parse(text)) if text else None
