"""Does the answer address what was asked?"""

from tracejury.scorers.base import Inquiry, JudgeScorer
from tracejury.scorers.evidence import exchange
from tracejury.turn import Turn


class RelevanceToQuery(JudgeScorer):
    name = "relevance_to_query"

    def score(self, turn: Turn) -> Inquiry:
        return Inquiry(self.rubric, exchange(turn, earlier=4) | {"answer": turn.answer})
