"""What the scorers of whole conversations share: when they can rule, and saying what they did not see."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

from tracejury.catalog import Catalog
from tracejury.scorers.base import Excerpt, Inquiry, Scorer
from tracejury.scorers.conversations.whole import MAX_TURNS, Conversation
from tracejury.scorers.evidence import exchange
from tracejury.turn import Turn
from tracejury.verdict import Status, Verdict

# Characters: of all earlier messages together, of one of them, and of the last question or answer.
_ROOM, _LONGEST, _LAST = 200_000, 4_000, 20_000


@dataclass(frozen=True)
class ConversationScorer(Scorer):
    """It is given a Conversation, or a turn that ends one."""

    of_conversation = True

    language: str = field(default="en", kw_only=True)

    @abstractmethod
    def rule(self, whole: Conversation) -> Verdict | Inquiry: ...

    def score(self, turn: Turn) -> Verdict | Inquiry:
        whole = turn if isinstance(turn, Conversation) else Conversation.ending_in(turn)
        if wanted := turn.expectations:  # a golden case, every turn of which is scored
            if wanted.turns < 2 or not wanted.last_turn:
                return Verdict(Status.NOT_APPLICABLE, reason=self.say("not_last"))
            if len(whole.turns) < 2:
                return Verdict(Status.NOT_ASSESSABLE, reason=self.say("no_history"))
        # A request in the part that was left out may be the one that was ignored, or met.
        if whole.length > MAX_TURNS:
            reason = self.say("too_long", count=whole.length, most=MAX_TURNS)
            return Verdict(Status.NOT_ASSESSABLE, reason=reason)
        seen = self.say("seen", seen=len(whole.turns), count=whole.length)
        if whole.missing > len(whole.turns):
            return Verdict(Status.NOT_ASSESSABLE, reason=seen)
        outcome = self.rule(whole)
        is_cut = isinstance(outcome, Inquiry) and _is_cut(whole)
        notes = [seen] * bool(whole.missing) + [self.say("shortened")] * is_cut

        def noted(verdict: Verdict, _shown: Any = None) -> Verdict:
            return replace(verdict, reason=" ".join([verdict.reason, *notes]).strip())

        if not notes:
            return outcome
        return replace(outcome, verify=noted) if isinstance(outcome, Inquiry) else noted(outcome)

    def say(self, reason: str, **values: object) -> str:
        return Catalog(__file__, self.language)(reason, **values)


def goes_on(language: str) -> Verdict:
    return Verdict(Status.NOT_ASSESSABLE, reason=Catalog(__file__, language)("goes_on"))


def transcript(whole: Conversation) -> dict[str, Any]:
    """Every turn, for the judge. The longer the conversation, the less of each long message."""
    gaps = {"missing": f"[cut] {whole.missing} of its turns were not recorded"} if whole.missing else {}
    said = exchange(whole, earlier=len(whole.history), chars=_share(whole))
    return gaps | said | {"answer": Excerpt(whole.answer, _LAST)}


def _share(whole: Conversation) -> int:
    return min(_LONGEST, _ROOM // (2 * len(whole.turns)))


def _is_cut(whole: Conversation) -> bool:
    *earlier, last = (max(len(each.question), len(each.answer)) for each in whole.turns)
    return last > _LAST or max(earlier, default=0) > _share(whole)
