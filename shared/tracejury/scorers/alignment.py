"""Do the answer's tone and form suit the user and the agent's instructions?"""

from dataclasses import dataclass

from tracejury.scorers.base import Excerpt, Inquiry, Scorer, prompt
from tracejury.scorers.evidence import exchange
from tracejury.turn import Turn
from tracejury.verdict import Kind


@dataclass(frozen=True)
class Alignment(Scorer):
    name = "alignment"
    kind = Kind.JUDGE

    rubric: str = prompt("alignment")

    def score(self, turn: Turn) -> Inquiry:
        told = "\n".join(message.content for message in turn.history if message.role == "system")
        instructions = {"instructions": Excerpt(told, 4_000)} if told else {}
        return Inquiry(self.rubric, instructions | exchange(turn, earlier=2) | {"answer": turn.answer})
