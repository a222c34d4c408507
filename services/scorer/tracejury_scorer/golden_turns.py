"""A golden trace's turn: what the runner sent and got back, with what the agent's trace adds to it."""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from tracejury.db.tables.attempts import agent_calls
from tracejury.formats import NoTurn, Reader
from tracejury.formats.context import origin
from tracejury.settings.extraction import ExtractionSettings
from tracejury.tracking.layout import recorded_turn
from tracejury.tracking.store import MlflowRefused, TraceStore
from tracejury.tracking.trace import Span, Trace
from tracejury.turn import Expectations, Message, Step, Turn

_CLOSING = ("citation", "response")


def call_of(connection: sa.Connection, trace_id: str) -> sa.Row[Any] | None:
    return connection.execute(agent_calls.select().where(agent_calls.c.scored_trace_id == trace_id)).first()


def golden_turn(store: TraceStore, call: sa.Row[Any], trace: Trace, read: Turn | NoTurn) -> Turn:
    """The answer is always the one that was returned: a guard may have changed it after the trace ended."""
    if call.turn:
        returned = Turn.model_validate(call.turn)
    elif kept := recorded_turn(
        trace if call.turn_trace_id == trace.info.id else store.trace(call.turn_trace_id)
    ):
        returned = kept
    else:
        raise MlflowRefused(f"Trace {call.turn_trace_id} no longer holds the agent's answer.")
    if call.agent_trace_id != trace.info.id and (late := _joined_later(trace)):
        read = Reader(ExtractionSettings()).read(_framed(late, returned))
    elif isinstance(read, NoTurn):
        read = Reader(ExtractionSettings()).read(_framed(trace, returned))
    traced = returned if isinstance(read, NoTurn) else read
    known = traced.usage.model_dump(exclude_none=True)
    return Turn(
        question=returned.question,
        answer=returned.answer,
        history=_history(traced.history, returned.history),
        history_missing=traced.history_missing,
        steps=_steps(traced, returned),
        usage=returned.usage.model_copy(update=known),
        latency_ms=returned.latency_ms,
        conversation_id=returned.conversation_id,
        number=returned.number,
        stop_reason=traced.stop_reason,
        expectations=Expectations.model_validate(call.expectations),
        **origin(trace),
    )


def _joined_later(trace: Trace) -> Trace | None:
    """The agent's spans in a trace that the runner recorded under the id that it had propagated."""
    ours = {span.id for span in trace.spans if span.parent_id is None}
    theirs = tuple(span for span in trace.spans if not ours & {span.id, span.parent_id})
    return Trace(replace(trace.info, metadata={}), theirs) if theirs else None


def _framed(trace: Trace, returned: Turn) -> Trace:
    """With a question and an answer around them, the tool calls of any trace can be read."""
    known = {span.id for span in trace.spans}
    start_ns = min((span.start_ns for span in trace.spans), default=0)
    end_ns = max((span.end_ns or span.start_ns for span in trace.spans), default=0)
    attributes = {
        "mlflow.spanType": "AGENT",
        "mlflow.spanInputs": [{"role": "user", "content": returned.question}],
        "mlflow.spanOutputs": [{"role": "assistant", "content": returned.answer}],
    }
    inner = (span if span.parent_id in known else replace(span, parent_id="frame") for span in trace.spans)
    return Trace(trace.info, (Span("frame", None, "frame", start_ns, end_ns, None, attributes), *inner))


def _history(traced: tuple[Message, ...], sent: tuple[Message, ...]) -> tuple[Message, ...]:
    """The words are those that were exchanged. The trace adds the prompt, and earlier tool results."""
    prompts = [each for each in traced if each.role == "system"]
    seen = {each.content for each in sent if each.role == "tool"}
    results = [each for each in traced if each.role == "tool" and each.content not in seen]
    return (*prompts, *sent[:-1], *results, *sent[-1:])


def _steps(traced: Turn, returned: Turn) -> tuple[Step, ...]:
    fuller = returned if len(returned.tool_uses) > len(traced.tool_uses) else traced
    cited = [[step for step in turn.steps if step.kind == "citation"] for turn in (returned, traced)]
    citations = cited[0] or (cited[1] if traced.answer.strip() in returned.answer else [])
    work = (step for step in fuller.steps if step.kind not in _CLOSING)
    model = next((step.name for step in returned.steps if step.kind == "response"), "")
    return (*work, *citations, Step(kind="response", name=model, content=returned.answer))
