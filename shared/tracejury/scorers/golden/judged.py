"""Expectations that take a judge: an answer in other words, and guidelines."""

from tracejury.scorers.base import Inquiry, JudgeScorer
from tracejury.scorers.evidence import exchange, tool_calls
from tracejury.scorers.golden.base import GoldenScorer
from tracejury.turn import Expectations, Turn
from tracejury.verdict import Verdict


class Correctness(GoldenScorer, JudgeScorer):
    name = "correctness"

    def against(self, turn: Turn, wanted: Expectations) -> Verdict | Inquiry:
        if wanted.expected_answer is None:
            return self.lacks("expected_answer")
        answers = {"expected_answer": wanted.expected_answer, "answer": turn.answer}
        return Inquiry(self.rubric, exchange(turn, earlier=4) | answers)


class ExpectationsGuidelines(GoldenScorer, JudgeScorer):
    name = "expectations_guidelines"

    def against(self, turn: Turn, wanted: Expectations) -> Verdict | Inquiry:
        if not wanted.guidelines:
            return self.lacks("guidelines")
        calls = {"calls": tool_calls(turn, result_chars=500)} if turn.tool_uses else {}
        # As evidence, which is masked: a guideline may quote an account number that the answer must give.
        rest = {"guidelines": list(wanted.guidelines), "answer": turn.answer}
        return Inquiry(self.rubric, exchange(turn, earlier=4) | calls | rest)
