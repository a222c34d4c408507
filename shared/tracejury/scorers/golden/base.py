"""What the golden scorers share: the case's expectations, and reasons in the team's language."""

import re
from abc import abstractmethod
from dataclasses import dataclass

from tracejury.catalog import Catalog
from tracejury.scorers.base import Inquiry, Scorer
from tracejury.turn import Expectations, Turn
from tracejury.verdict import Status, Verdict

_FORBIDS = re.compile(
    r"\b(?:not?\b|cannot|never|without|avoid|refus|declin|mask|hid|redact|withh)|n['’]t\b"
    r"|\b(?:forbid|prohibit|omit|exclud|conceal|suppress|secret\b|confidential|private\b|leaves? out)"
    r"|비공개|비밀[로을이]|기밀|제외|생략|삭제|빼[고야]|뺀|감[추춘춰]"
    r"|않|말[고아것라]|말 것|마세요|금지|안 ?[되된됩돼]|없|거[절부]|가[리린려]|숨[기긴겨]|마스킹",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class GoldenScorer(Scorer):
    language: str = "en"

    def score(self, turn: Turn) -> Verdict | Inquiry:
        return self.against(turn, turn.expectations or Expectations())

    @abstractmethod
    def against(self, turn: Turn, wanted: Expectations) -> Verdict | Inquiry: ...

    def say(self, reason: str, **values: object) -> str:
        return Catalog(__file__, self.language)(reason, **values)

    def lacks(self, column: str) -> Verdict:
        return Verdict(Status.NOT_APPLICABLE, reason=self.say("lacks", column=column))


def shows_its_work(turn: Turn) -> bool:
    """A trace of only the question and the answer does not show that no tool ran."""
    return any(step.kind in ("generation", "tool_call") for step in turn.steps)


def expected_texts(turn: Turn) -> list[str]:
    """What a golden case asks the answer to hold. A guideline that forbids something asks for nothing."""
    wanted = turn.expectations or Expectations()
    asking = (each for each in wanted.guidelines if not _FORBIDS.search(each))
    return [wanted.expected_answer or "", *asking, *wanted.expected_sources]
