"""What the services tell each other. Events carry ids; the facts behind them are in SQL."""

from abc import abstractmethod
from datetime import date, datetime
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

_Id = Annotated[str, Field(min_length=1, max_length=200)]


class Event(BaseModel):
    model_config = ConfigDict(frozen=True)
    topic: ClassVar[str]
    # A notice asks for no work, so its row in the work table goes as soon as it is published.
    is_notice: ClassVar[bool] = False

    day: date

    @property
    @abstractmethod
    def key(self) -> str:
        """What it is about. Events with one key are handled one at a time, and merge while they wait."""

    @property
    def subject(self) -> str:
        return f"{self.topic}.{self.day}"


class _AboutTrace(Event):
    trace_id: _Id

    @property
    def key(self) -> str:
        return self.trace_id


class _AboutDay(Event):
    experiment_id: _Id

    @property
    def key(self) -> str:
        return f"{self.experiment_id}/{self.day}"


class TraceQueued(_AboutTrace):
    """A trace lacks verdicts."""

    topic = "traces"


class ConversationPaused(_AboutTrace):
    """The conversation that this trace is a turn of has gone quiet."""

    topic = "conversations"

    errored_rounds: int = 0


class VerdictsStored(_AboutTrace):
    """A trace's current verdicts changed."""

    topic = "verdicts"


class DayUpdated(_AboutDay):
    """A day's accounting changed with no new verdict: it was fetched, or a trace was skipped or failed."""

    topic = "days"
    is_notice = True


class FeedbackReceived(Event):
    """There is news about the thumbs on one trace or, with no trace id, in one conversation."""

    topic = "feedback"

    trace_id: str | None = Field(None, max_length=200)
    conversation_id: str | None = None  # masked

    @property
    def key(self) -> str:
        # No trace id holds a "~". It also sorts last, which is the order in which a handler locks the two.
        return self.trace_id or f"~{self.conversation_id}"


class HumanVerdictGiven(_AboutTrace):
    """What reviewers say of a trace's verdicts changed."""

    topic = "reviews"


class ExampleProposed(Event):
    """A judge's example waits to be replayed on the other reviewed turns."""

    topic = "examples"

    example_id: int

    @property
    def key(self) -> str:
        return str(self.example_id)


class DigestIssued(_AboutDay):
    """A day's digest is stored and waits to go out."""

    # Not `digests`, where listeners get the digests themselves and none of our retries. Both editions have
    # one key, so that a partial digest can never arrive after the final one.
    topic = "deliveries"


class DigestPublished(BaseModel):
    """A day's digest, as `tracejury report --json` prints it, with lists cut to fit a message."""

    model_config = ConfigDict(extra="allow")
    topic: ClassVar[str] = "digests"

    date: date
    partial: bool = Field(description="A final edition will follow.")
    left_out: dict[str, int] = Field({}, description="How many items each list lost.")


class AlertChanged(_AboutDay):
    """An alert was opened or closed, and waits to go out. The day is the one on which it opened."""

    topic = "notifications"

    alert_id: int

    @property
    def key(self) -> str:
        return f"{self.experiment_id}/{self.alert_id}"


class AlertSignal(BaseModel):
    """One of the things that an alert is about."""

    kind: str = Field(description="tool, problem, regression, rate, crashes, dislikes or silence")
    name: str = Field(description="The tool or the scorer.")
    problem_id: int | None
    began_at: datetime
    ended_at: datetime | None
    total: int = Field(description="Answers since it began.")
    failed: int
    usual: float | None = Field(
        description="The share that usually fails, or the traces that a silence lacks."
    )
    trace_ids: list[str] = Field(description="The latest failures, newest first.")


class AlertPublished(BaseModel):
    """An alert, once when it opens and once when it closes. It quotes no trace."""

    topic: ClassVar[str] = "alerts"

    id: int
    date: date
    experiment: str
    state: Literal["open", "recovered", "lasting", "rescored"]
    opened_at: datetime
    closed_at: datetime | None
    signals: list[AlertSignal] = Field(description="The first explains the others best.")
    problem_id: int | None
    owner: str
    link: str | None


EVENTS: tuple[type[Event], ...] = (
    TraceQueued,
    ConversationPaused,
    VerdictsStored,
    DayUpdated,
    FeedbackReceived,
    HumanVerdictGiven,
    ExampleProposed,
    DigestIssued,
    AlertChanged,
)
MESSAGES: tuple[type[Event | DigestPublished | AlertPublished], ...] = (
    *EVENTS,
    DigestPublished,
    AlertPublished,
)
