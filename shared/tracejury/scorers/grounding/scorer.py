"""The scorer: an answer passes when every figure that it claims is supported."""

import gc
import threading
from dataclasses import dataclass
from typing import ClassVar

from tracejury.catalog import Catalog
from tracejury.scorers.base import Scorer
from tracejury.scorers.golden.base import shows_its_work
from tracejury.scorers.grounding.answer import MOST_CLAIMS, Answer
from tracejury.scorers.grounding.audit import CheckedFigure, audit
from tracejury.scorers.grounding.wording import reason
from tracejury.turn import Turn
from tracejury.verdict import Kind, Status, Verdict

_LARGE_CHARACTERS = 1_000_000
_one_large_turn = threading.Lock()


@dataclass(frozen=True)
class NumericGrounding(Scorer):
    name: ClassVar[str] = "numeric_grounding"
    kind: ClassVar[Kind] = Kind.CODE

    language: str = "en"

    def score(self, turn: Turn) -> Verdict:
        answer, say = Answer(turn.answer), Catalog(__file__, self.language)
        if not answer.claims:
            return Verdict(Status.NOT_APPLICABLE, reason=say("none"), details={"figures": []})
        if len(answer.claims) > MOST_CLAIMS:
            too_many = say("too_many", limit=MOST_CLAIMS)
            return Verdict(Status.NOT_ASSESSABLE, reason=too_many, details={"figures": []})
        findings = _audit_within_memory(turn, answer)
        supported = all(finding.supported for finding in findings)
        if not supported and turn.expectations and not shows_its_work(turn):
            # The runner saw only the reply, so the agent may well have looked the figure up.
            return Verdict(Status.NOT_ASSESSABLE, reason=say("opaque"), details={"figures": []})
        return Verdict(
            Status.PASSED if supported else Status.FAILED,
            reason=reason(say, findings),
            details={"figures": [vars(finding) for finding in findings]},
        )


def _audit_within_memory(turn: Turn, answer: Answer) -> list[CheckedFigure]:
    """Indexed evidence is many times the size of its text, and threads would index it no sooner."""
    if not _is_large(turn):
        return audit(turn, answer)
    with _one_large_turn:
        findings = audit(turn, answer)
        gc.collect()  # the index has cycles, so it would stay until the next one is built
    return findings


def _is_large(turn: Turn) -> bool:
    """Without recursion, which a deeply nested reply would exhaust."""
    left, parts = _LARGE_CHARACTERS, [step.content for step in turn.steps]
    while parts and left > 0:
        part = parts.pop()
        left -= len(part) if isinstance(part, str) else 16
        if isinstance(part, dict | list):
            parts += part.values() if isinstance(part, dict) else part
    return left <= 0
