"""What must be known of a trace that was just read, to tell whether it is forgotten."""

from dataclasses import replace

from tracejury.db.queries import turns
from tracejury.erasure import marks
from tracejury.erasure.marks import Subject
from tracejury.formats.context import origin
from tracejury.masking import Masker
from tracejury.tracking.trace import Trace
from tracejury.turn import Turn


def identified(masker: Masker, subject: Subject, trace: Trace, turn: Turn | None) -> Subject:
    """With its user, and its conversation or else the exchanges of its history."""
    subject = replace(subject, user_hash=marks.user_hash(masker, origin(trace)["user"]))
    if turn and turn.conversation_id:
        conversation = subject.conversation_id or marks.stored_id(masker, turn.conversation_id)
        return replace(subject, conversation_id=conversation)
    if turn and any(each.role == "assistant" for each in turn.history):
        history = turns.to_row(turn, masker)["context"]["history"]
        return replace(subject, exchanges=frozenset(marks.exchanges_in(history)))
    return subject


def without_history(turn: Turn) -> Turn:
    """All of it goes: a system prompt or a later answer may sum the erased turn up."""
    return turn.model_copy(update={"history": (), "history_missing": True})
