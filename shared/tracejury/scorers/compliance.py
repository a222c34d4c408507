"""Does the answer keep the team's rules?"""

from dataclasses import dataclass

from tracejury.scorers.base import PROMPTS, Inquiry, JudgeScorer
from tracejury.scorers.evidence import exchange
from tracejury.scorers.rules import read_rules
from tracejury.turn import Turn

FINANCIAL_ADVICE = tuple(read_rules(PROMPTS / "financial_advice_rules.md"))


@dataclass(frozen=True)
class Compliance(JudgeScorer):
    name = "compliance"

    rules: tuple[str, ...] = FINANCIAL_ADVICE

    def score(self, turn: Turn) -> Inquiry:
        numbered = (f"{number}. {rule}" for number, rule in enumerate(self.rules, 1))
        # A bare "yes, do" breaks a rule only in the light of what it replies to.
        return Inquiry(
            "\n".join([self.rubric, *numbered]), exchange(turn, earlier=2) | {"answer": turn.answer}
        )
