"""A dry run's estimate of what judging the day's conversations would take."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tracejury.db.queries import conversations
from tracejury.db.states import Redo, State
from tracejury.db.tables.scoring import traces
from tracejury.judge import Judge
from tracejury.scorers.conversations.whole import MAX_TURNS, Conversation
from tracejury.scorers.estimate import estimate
from tracejury.scorers.selection import Selection
from tracejury.service.runtime import Runtime
from tracejury.spend import Spend
from tracejury.tracking.trace import SESSION_KEY
from tracejury.turn import Turn
from tracejury_fetcher.selection import Choice


@dataclass
class ConversationCosts:
    runtime: Runtime
    selection: Selection
    redo: Redo
    _listed: Counter[str] = field(default_factory=Counter)  # traces, by session
    _queued: Counter[str] = field(default_factory=Counter)

    def note(self, choice: Choice) -> None:
        if self.selection.conversation_names and (session := choice.info.metadata.get(SESSION_KEY)):
            self._listed[session] += 1
            self._queued[session] += choice.state == State.QUEUED

    def shares(
        self, sample: Sequence[tuple[Choice, Turn]], judge: Judge | None
    ) -> Iterator[tuple[Spend, float]]:
        """For each sampled turn, the cost of a conversation of such turns, and the turn's share of it."""
        # Of an id that a listing does not show, only the sample tells how many turns have it.
        sampled = Counter(turn.conversation_id for _, turn in sample)
        for choice, turn in sample:
            if not (session := turn.conversation_id):
                continue
            names = self.selection.conversation_versions(self.runtime.masker.text(session))
            if names and self._is_owed(choice):
                length = min(self._listed[session] or sampled[session], MAX_TURNS + 1)
                bare = turn.model_copy(update={"history": (), "number": None})
                whole = Conversation.of([bare] * length if length > 1 else [turn])
                spend = estimate(whole, self.selection, names, self.runtime.masker.for_turn(turn), judge)
                yield spend, 1 / (self._queued[session] or sampled[session])

    def _is_owed(self, choice: Choice) -> bool:
        if self.redo == Redo.ALL or not (choice.known and choice.known.conversation_id):
            return True
        with self.runtime.db.read() as connection:
            this, wanted = traces.c.id == choice.info.id, self.selection.conversation_versions
            return any(conversations.owing(connection, this, wanted, self.redo))
