"""Events about users' thumbs."""

from pydantic import Field

from tracejury.messaging.events import Event


class FeedbackReceived(Event):
    """There is news about the thumbs on one trace or, with no trace id, in one conversation."""

    topic = "feedback"

    trace_id: str | None = Field(None, max_length=200)
    conversation_id: str | None = None  # masked

    @property
    def key(self) -> str:
        # No trace id holds a "~". It also sorts last, which is the order in which a handler locks the two.
        return self.trace_id or f"~{self.conversation_id}"
