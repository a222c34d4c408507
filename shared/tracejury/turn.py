"""One question and its answer: all that a scorer sees of a trace."""

from functools import cached_property
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, field_validator

from tracejury.hangul import composed

ANY_TOOL = "*"


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Message(_Frozen):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    name: str | None = None


class Usage(_Frozen):
    """None means unknown, which is not zero."""

    input_tokens: int | None = None
    cached_tokens: int | None = None  # the part of input_tokens that was read from a prompt cache
    cache_write_tokens: int | None = None  # the part that was written to one
    output_tokens: int | None = None
    total_tokens: int | None = None
    cost_usd: float | None = None


class Step(_Frozen):
    """One thing that the agent did.

    | kind        | name                   | content                                  |
    | generation  | the model              | the text it wrote                        |
    | tool_call   | the tool               | the arguments                            |
    | tool_result | the tool               | the reply as it came: text or JSON value |
    | citation    | the source's id or URL | the quoted text, if any                  |
    | response    | the model, if named    | the answer                               |
    """

    kind: Literal["generation", "tool_call", "tool_result", "response", "citation"]
    name: str = ""
    content: Any = None
    call_id: str | None = None  # pairs a result with its call
    error: str | None = None  # set when the span itself ended in an error
    retrieval: bool = False  # a retriever span: the result is a list of documents
    # The result is only a model's words, and so no evidence: a sub-agent called as a tool, a hand-off,
    # a `final_answer` tool's echo.
    from_model: bool = False
    # Of a call: the arguments whose values the application added, or gave in a tool's definition.
    supplied: tuple[str, ...] | None = None
    agent: str | None = None  # which agent of a team acted
    started_ms: float | None = None
    duration_ms: float | None = None
    usage: Usage | None = None


class ToolUse(NamedTuple):
    call: Step
    result: Step | None


class Expectations(_Frozen):
    """What a golden case wants of one turn."""

    expected_answer: str | None = None
    expected_tools: tuple[str, ...] = ()
    # By tool (or ANY_TOOL): for each call that is expected, the arguments that it must have.
    expected_arguments: dict[str, tuple[dict[str, Any], ...]] = {}
    guidelines: tuple[str, ...] = ()
    expected_sources: tuple[str, ...] = ()
    turns: int = 1  # of the whole case
    last_turn: bool = True


class Turn(_Frozen):
    question: str
    answer: str
    history: tuple[Message, ...] = ()  # the system prompt and earlier turns, tool results included
    # The model was told more than the trace shows: its provider kept the history (`previous_response_id`).
    history_missing: bool = False
    steps: tuple[Step, ...] = ()
    usage: Usage = Usage()
    latency_ms: float | None = None
    conversation_id: str | None = None
    number: int | None = None  # position in the conversation, from 1
    stop_reason: str | None = None  # why a team stopped, in its framework's words
    trace_id: str | None = None
    user: str | None = None  # who asked, as the trace names them
    tags: dict[str, str] = {}  # of the trace
    expectations: Expectations | None = None  # only on golden traffic

    @field_validator("question", "answer", "history", "steps", "expectations")
    @classmethod
    def _compose_hangul(cls, value: Any) -> Any:
        return composed(value)

    @cached_property
    def tool_uses(self) -> list[ToolUse]:
        results = {step.call_id: step for step in self.steps if step.kind == "tool_result"}
        return [ToolUse(step, results.get(step.call_id)) for step in self.steps if step.kind == "tool_call"]
