"""Expectations that take a judge: an answer in other words, guidelines, and a conversation as a whole."""

from tracejury.scorers.base import Excerpt, Inquiry, JudgeScorer
from tracejury.scorers.evidence import exchange, tool_calls
from tracejury.scorers.golden.base import GoldenScorer
from tracejury.turn import Expectations, Turn
from tracejury.verdict import Status, Verdict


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


class _OfConversation(GoldenScorer, JudgeScorer):
    def against(self, turn: Turn, wanted: Expectations) -> Verdict | Inquiry:
        if wanted.turns < 2 or not wanted.last_turn:
            return Verdict(Status.NOT_APPLICABLE, reason=self.say("not_last"))
        evidence = exchange(turn, earlier=len(turn.history), chars=4_000)
        if "earlier" not in evidence:
            return Verdict(Status.NOT_ASSESSABLE, reason=self.say("no_history"))
        return Inquiry(self.rubric, evidence | {"answer": Excerpt(turn.answer, 20_000)})


class ContextRetention(_OfConversation):
    name = "context_retention"


class ConversationCompleteness(_OfConversation):
    name = "conversation_completeness"
