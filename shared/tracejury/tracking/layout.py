"""How a turn is laid out as spans, and read back.

Texts stand once, as spans' inputs and outputs, where MLflow's pages show them. What a span cannot say
(that a time is unknown, the order of the steps) stands in one attribute of the root.
"""

import hashlib
import json
from dataclasses import replace
from typing import Any

from tracejury.tracking.trace import Span, Trace
from tracejury.turn import Step, Turn, Usage

TURN_TAG = "tracejury.turn"
_OUTLINE = "tracejury.outline"
_DEEPEST = 20
_INPUTS, _OUTPUTS = "mlflow.spanInputs", "mlflow.spanOutputs"


def spans_of(turn: Turn, trace_id: str, started_ms: int, tags: dict[str, str]) -> list[Span]:
    root_id, start_ns = _span_id(trace_id, "root"), started_ms * 1_000_000
    children: list[Span] = []
    outline = []
    open_calls: dict[str | None, int] = {}
    clock_ns = start_ns
    for index, step in enumerate(turn.steps):
        entry = step.model_dump(exclude={"content"}, exclude_defaults=True)
        outline.append(entry)
        if step.kind == "response" and step.content == turn.answer:
            continue
        if not _fits(step.content):
            step = step.model_copy(
                update={"content": json.dumps(step.content, ensure_ascii=False, default=str)}
            )
            entry["as_text"] = True
        if step.kind in ("response", "citation"):
            entry["content"] = step.content
            continue
        if step.kind == "tool_result" and step.call_id in open_calls:
            place = open_calls.pop(step.call_id)
            children[place] = _answered(children[place], step)
        else:
            place = len(children)
            # A step of unknown time follows the one before it, so that MLflow lists them in order.
            known_ns = None if step.started_ms is None else max(int(step.started_ms * 1e6), start_ns)
            children.append(_span(step, _span_id(trace_id, index), root_id, known_ns or clock_ns + 1000))
            if step.kind == "tool_call":
                open_calls[step.call_id] = place
        entry["span"] = children[place].id
        clock_ns = max(clock_ns, children[place].end_ns or 0)

    facts = turn.model_dump(
        include={"usage", "latency_ms", "conversation_id", "number", "stop_reason", "history_missing"},
        exclude_none=True,
    )
    said = [message.model_dump(exclude_none=True) for message in turn.history]
    numbered = {} if turn.number is None else {TURN_TAG: str(turn.number)}
    attributes = {
        "mlflow.spanType": "AGENT",
        _INPUTS: {"messages": [*said, {"role": "user", "content": turn.question}]},
        _OUTPUTS: {"choices": [{"message": {"role": "assistant", "content": turn.answer}}]},
        "session.id": turn.conversation_id,
        _OUTLINE: {**facts, "steps": outline},
        **_usage_attributes(turn.usage),
        **tag_attributes({"mlflow.traceName": "turn", **numbered, **tags}),
    }
    end_ns = clock_ns if turn.latency_ms is None else start_ns + int(turn.latency_ms * 1e6)
    return [Span(root_id, None, "turn", start_ns, end_ns, None, attributes), *children]


def tag_attributes(tags: dict[str, str]) -> dict[str, str]:
    """On a root span these become the trace's tags, in the same transaction as the spans."""
    return {f"mlflow.traceTag.{key}": value for key, value in tags.items()}


def recorded_turn(trace: Trace) -> Turn | None:
    """None unless `spans_of` made this trace, and it is whole."""
    root = next((span for span in trace.spans if _OUTLINE in span.attributes), None)
    if root is None:
        return None
    spans = {span.id: span for span in trace.spans}
    try:
        *history, question = root.inputs["messages"]
        answer = root.outputs["choices"][0]["message"]["content"]
        steps = []
        for entry in root.attributes[_OUTLINE]["steps"]:
            content = entry.get("content", answer)
            if "span" in entry:
                span = spans[entry["span"]]
                content = span.inputs if entry["kind"] == "tool_call" else span.outputs
            steps.append({**entry, "content": json.loads(content) if "as_text" in entry else content})
        texts = {"question": question["content"], "answer": answer, "history": history}
        return Turn.model_validate({**root.attributes[_OUTLINE], **texts, "steps": steps})
    except (LookupError, TypeError, ValueError):
        return None


def _fits(value: Any, depth: int = 0) -> bool:
    """MLflow sends spans as protobuf. Deep nesting, or an integer past 64 bits, makes a trace unreadable."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return depth < _DEEPEST and all(_fits(part, depth + 1) for part in parts)
    return not isinstance(value, int) or abs(value) < 2**63


def _span_id(trace_id: str, place: object) -> str:
    return hashlib.sha256(f"{trace_id}/{place}".encode()).hexdigest()[:16]


def _span(step: Step, span_id: str, parent_id: str, start_ns: int) -> Span:
    attributes: dict[str, Any] = {_INPUTS if step.kind == "tool_call" else _OUTPUTS: step.content}
    if step.kind == "generation":
        attributes |= {"mlflow.spanType": "CHAT_MODEL", "mlflow.llm.model": step.name or None}
        attributes |= _usage_attributes(step.usage or Usage())
    else:
        attributes["mlflow.spanType"] = "RETRIEVER" if step.retrieval else "TOOL"
    name = step.name or ("model" if step.kind == "generation" else "tool")
    end_ns = start_ns + int((step.duration_ms or 0) * 1e6)
    return Span(span_id, parent_id, name, start_ns, end_ns, step.error, attributes)


def _answered(call: Span, result: Step) -> Span:
    end_ns = max(call.end_ns or 0, call.start_ns + int((result.duration_ms or 0) * 1e6))
    attributes = {**call.attributes, _OUTPUTS: result.content}
    return replace(call, end_ns=end_ns, error=result.error or call.error, attributes=attributes)


def _usage_attributes(usage: Usage) -> dict[str, Any]:
    tokens = usage.model_dump(include={"input_tokens", "output_tokens", "total_tokens"}, exclude_none=True)
    if usage.cached_tokens is not None:
        tokens["cache_read_input_tokens"] = usage.cached_tokens
    if usage.cache_write_tokens is not None:
        tokens["cache_creation_input_tokens"] = usage.cache_write_tokens
    cost = None if usage.cost_usd is None else {"total_cost": usage.cost_usd}
    return {"mlflow.chat.tokenUsage": tokens or None, "mlflow.llm.cost": cost}
