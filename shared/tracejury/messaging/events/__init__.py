"""What the services tell each other. Events carry ids; the facts behind them are in SQL."""

from abc import abstractmethod
from datetime import date
from typing import ClassVar

from pydantic import BaseModel, ConfigDict, Field

TOPICS = ("traces", "verdicts", "feedback", "reviews", "examples", "deliveries", "digests")


class Event(BaseModel):
    model_config = ConfigDict(frozen=True)
    topic: ClassVar[str]

    day: date

    @property
    @abstractmethod
    def key(self) -> str:
        """What it is about. Events with one key are handled one at a time, and merge while they wait."""

    @property
    def subject(self) -> str:
        return f"{self.topic}.{self.day}"


class _AboutTrace(Event):
    trace_id: str = Field(min_length=1, max_length=200)

    @property
    def key(self) -> str:
        return self.trace_id


class TraceQueued(_AboutTrace):
    """A trace lacks verdicts."""

    topic = "traces"


class VerdictsStored(_AboutTrace):
    """A trace's current verdicts changed."""

    topic = "verdicts"
