"""What the golden scorers share: the case's expectations, and reasons in the team's language."""

from abc import abstractmethod
from dataclasses import dataclass

from tracejury.catalog import Catalog
from tracejury.scorers.base import Inquiry, Scorer
from tracejury.turn import Expectations, Turn
from tracejury.verdict import Status, Verdict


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
