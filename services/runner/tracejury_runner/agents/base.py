"""What the runner asks of an agent, and the ways in which that goes wrong."""

from dataclasses import dataclass
from typing import Protocol

from tracejury.errors import BadInput
from tracejury.turn import Step, Usage

REQUEST_KEY = "tracejury.request_id"  # in the metadata of the traces that a function makes of our calls


@dataclass(frozen=True)
class AgentRequest:
    id: str  # 32 hex digits, so that it is also a W3C trace id
    conversation_id: str
    messages: list[dict[str, str]]  # the last is the question


@dataclass(frozen=True)
class Reply:
    answer: str
    steps: tuple[Step, ...]
    usage: Usage
    trace_id: str | None = None


def parent_span_id(request_id: str) -> str:
    """The span that traceparent names as the caller."""
    return request_id[-16:]


class AgentFailed(Exception):
    """It gave no answer, which fails the attempt. A transient failure is tried once more."""

    def __init__(self, cause: str, transient: bool = False, trace_id: str | None = None) -> None:
        super().__init__(cause)
        self.transient, self.trace_id = transient, trace_id


class Unreadable(AgentFailed):
    """Its reply has no answer where we look. That is the agent's failure only if other replies have one."""

    def __init__(self, cause: str, trace_id: str | None = None) -> None:
        super().__init__(cause, trace_id=trace_id)


class WrongSetUp(BadInput):
    """Its replies cannot be read at all, which says nothing about any case."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"The agent's reply cannot be read, so no case was graded by it: {cause}.")


class Throttled(Exception):
    """We ask too fast, which is no fault of the agent's."""

    def __init__(self, seconds: float | None) -> None:
        super().__init__()
        self.seconds = seconds


class AgentRefused(BadInput):
    """Our credentials are missing or wrong, so no attempt would say anything about the agent."""


class Agent(Protocol):
    @property
    def identity(self) -> str:
        """Differs between agents, and holds nothing that changes when a token does."""

    async def sign_in(self) -> None: ...

    async def ask(self, request: AgentRequest) -> Reply: ...

    async def close(self) -> None: ...
