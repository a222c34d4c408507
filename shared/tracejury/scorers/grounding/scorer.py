"""The scorer: an answer passes when every figure that it claims is supported."""

import gc
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, TypeVar

from tracejury.catalog import Catalog
from tracejury.scorers.base import Inquiry, Scorer
from tracejury.scorers.golden.base import shows_its_work
from tracejury.scorers.grounding import history
from tracejury.scorers.grounding.answer import MOST_CLAIMS, Answer
from tracejury.scorers.grounding.audit import Audit
from tracejury.scorers.grounding.findings import reason
from tracejury.scorers.grounding.proposals import RUBRIC, Proposals, Question
from tracejury.scorers.grounding.told import lacks_a_reply
from tracejury.turn import Turn
from tracejury.verdict import Kind, Status, Verdict

_Outcome = TypeVar("_Outcome")
_LARGE_CHARACTERS = 1_000_000
_one_large_turn = threading.Lock()


@dataclass(frozen=True)
class NumericGrounding(Scorer):
    name: ClassVar[str] = "numeric_grounding"
    kind: ClassVar[Kind] = Kind.CODE
    revision: ClassVar[int] = 4

    language: str = "en"
    has_judge: bool = False

    @property
    def asks_judge(self) -> bool:
        return self.has_judge

    def identity(self) -> Any:
        return super().identity() | ({"rubric": [RUBRIC, Proposals.instructions]} if self.has_judge else {})

    def score(self, turn: Turn) -> Verdict | Inquiry:
        answer = Answer(turn.answer)
        if len(answer.claims) > MOST_CLAIMS:
            return self._unlisted(Status.NOT_ASSESSABLE, self._say("too_many", limit=MOST_CLAIMS))
        if not answer.claims:
            return self._unlisted(Status.NOT_APPLICABLE, self._say("none"))
        return _within_memory(turn, partial(self._check, turn, answer))

    @property
    def _say(self) -> Catalog:
        return Catalog(__file__, self.language)

    def _check(self, turn: Turn, answer: Answer) -> Verdict | Inquiry:
        if len(turn.history) > history.WHOLE:
            verdict = self._verdict(turn, Audit.of(history.latest(turn), answer))
            if verdict.status == Status.PASSED:
                return verdict
            turn = history.relevant(turn)
        checked = Audit.of(turn, answer)
        verdict = self._verdict(turn, checked)
        if verdict.status != Status.FAILED or not checked.unexplained:
            return verdict
        if not self.has_judge:
            return self._noted(verdict, "none")
        if not (question := Question(turn, checked)).is_worth_asking:
            return verdict

        def verify(reply: Verdict, _shown: Any) -> Verdict:
            if not (formulas := question.verified(reply.details)):
                return self._noted(verdict, "no_expression")
            return _within_memory(turn, partial(self._check_again, turn, answer, formulas))

        return Inquiry(RUBRIC, question.evidence, Proposals, verify, self._noted(verdict, "unavailable"))

    def _check_again(self, turn: Turn, answer: Answer, formulas: Mapping[int, str]) -> Verdict:
        """A verified figure may be the operand of others."""
        verdict = self._verdict(turn, Audit.of(turn, answer, formulas))
        return replace(verdict, details=verdict.details | {"judge": "verified"})

    def _verdict(self, turn: Turn, checked: Audit) -> Verdict:
        say, findings = self._say, checked.findings
        unsupported = [finding for finding in findings if not finding.supported]
        if not findings:
            return self._unlisted(Status.NOT_APPLICABLE, say("none"))
        # What contradicts itself is wrong, whatever the agent may have been told out of sight.
        if unsupported and not any(finding.fault in ("equation", "direction") for finding in unsupported):
            if turn.expectations and not shows_its_work(turn):
                return self._unlisted(Status.NOT_ASSESSABLE, say("opaque"))
            if turn.history_missing or lacks_a_reply(turn):
                figures = "; ".join(list(dict.fromkeys(finding.text for finding in unsupported))[:20])
                return self._unlisted(Status.NOT_ASSESSABLE, say("no_history", figures=figures))
        status = Status.FAILED if unsupported else Status.PASSED
        return Verdict(
            status, reason=reason(say, findings), details={"figures": [f.details() for f in findings]}
        )

    def _noted(self, verdict: Verdict, judge: str) -> Verdict:
        said = f"{verdict.reason} {self._say(f'judge_{judge}')}"
        return replace(verdict, reason=said, details=verdict.details | {"judge": judge})

    @staticmethod
    def _unlisted(status: Status, why: str) -> Verdict:
        return Verdict(status, reason=why, details={"figures": []})


def _within_memory(turn: Turn, check: Callable[[], _Outcome]) -> _Outcome:
    """Indexed evidence is many times the size of its text, and threads would index it no sooner."""
    if not _is_large(turn):
        return check()
    with _one_large_turn:
        outcome = check()
        gc.collect()  # the index has cycles, so it would stay until the next one is built
    return outcome


def _is_large(turn: Turn) -> bool:
    """Without recursion, which a deeply nested reply would exhaust."""
    left, parts = _LARGE_CHARACTERS, [step.content for step in turn.steps]
    while parts and left > 0:
        part = parts.pop()
        left -= len(part) if isinstance(part, str) else 16
        if isinstance(part, dict | list):
            parts += part.values() if isinstance(part, dict) else part
    return left <= 0
