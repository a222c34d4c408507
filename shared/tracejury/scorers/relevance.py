"""Does the answer address what was asked?"""

from dataclasses import dataclass

from tracejury.scorers.base import Inquiry, Scorer, prompt
from tracejury.scorers.evidence import exchange
from tracejury.turn import Turn
from tracejury.verdict import Kind


@dataclass(frozen=True)
class RelevanceToQuery(Scorer):
    name = "relevance_to_query"
    kind = Kind.JUDGE

    rubric: str = prompt("relevance_to_query")

    def score(self, turn: Turn) -> Inquiry:
        return Inquiry(self.rubric, exchange(turn, earlier=4) | {"answer": turn.answer})
