"""Was the goal met, was earlier context kept, and was the user spared frustration?"""

from tracejury.scorers.base import Inquiry, JudgeScorer
from tracejury.scorers.conversations.base import ConversationScorer, transcript
from tracejury.scorers.conversations.whole import Conversation
from tracejury.verdict import Status, Verdict


class ConversationJudge(ConversationScorer, JudgeScorer):
    """In production, these run only when `scorers_on` names them."""

    def rule(self, whole: Conversation) -> Verdict | Inquiry:
        return Inquiry(self.rubric, transcript(whole))


class ConversationCompleteness(ConversationJudge):
    name = "conversation_completeness"


class ContextRetention(ConversationJudge):
    name = "context_retention"

    def rule(self, whole: Conversation) -> Verdict | Inquiry:
        if len(whole.turns) < 2:
            return Verdict(Status.NOT_APPLICABLE, reason=self.say("one_turn"))
        return super().rule(whole)


class UserFrustration(ConversationJudge):
    name = "user_frustration"
