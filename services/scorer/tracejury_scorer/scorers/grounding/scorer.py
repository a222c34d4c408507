"""The scorer: reads the answer's figures and looks for each in the evidence."""

import re
from dataclasses import dataclass
from typing import ClassVar

from tracejury.turn import Turn
from tracejury.verdict import Kind, Status, Verdict
from tracejury_scorer.scorers.base import Scorer

_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


@dataclass(frozen=True)
class NumericGrounding(Scorer):
    name: ClassVar[str] = "numeric_grounding"
    kind: ClassVar[Kind] = Kind.CODE

    language: str = "en"

    def score(self, turn: Turn) -> Verdict:
        texts = [turn.question]
        texts += [message.content for message in turn.history if message.role != "assistant"]
        texts += [str(step.content) for step in turn.steps if step.kind == "tool_result"]
        known = {number.replace(",", "") for text in texts for number in _NUMBER.findall(text)}
        figures = [
            {"text": m[0], "start": m.start(), "end": m.end(), "supported": m[0].replace(",", "") in known}
            | {"source": None, "formula": None, "nearest": None}
            for m in _NUMBER.finditer(turn.answer)
        ]
        if not figures:
            return Verdict(
                Status.NOT_APPLICABLE, reason="The answer holds no figure.", details={"figures": []}
            )
        if missing := [str(figure["text"]) for figure in figures if not figure["supported"]]:
            return Verdict(
                Status.FAILED, reason="Unsupported: " + ", ".join(missing), details={"figures": figures}
            )
        return Verdict(Status.PASSED, reason="Every figure is supported.", details={"figures": figures})
