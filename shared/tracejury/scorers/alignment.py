"""Do the answer's tone and form suit the user and the agent's instructions?"""

from tracejury.scorers.base import Excerpt, Inquiry, JudgeScorer
from tracejury.scorers.evidence import exchange
from tracejury.turn import Turn


class Alignment(JudgeScorer):
    name = "alignment"

    def score(self, turn: Turn) -> Inquiry:
        told = "\n".join(message.content for message in turn.history if message.role == "system")
        instructions = {"instructions": Excerpt(told, 4_000)} if told else {}
        return Inquiry(self.rubric, instructions | exchange(turn, earlier=2) | {"answer": turn.answer})
