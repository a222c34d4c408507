"""Tells which of our calls a trace came from, when the agent did not say."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tracejury.formats.chat.message import decoded
from tracejury.formats.chat.reading import messages_in
from tracejury.tracking.trace import Trace, TraceInfo

CLOCK_SKEW_MS = 1000
_UNANSWERED_MS = 3000  # how soon the trace of a call that we never saw end must have begun
_ID = re.compile(r"[0-9a-f]{8}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{12}")


@dataclass(frozen=True)
class Call:
    """A row of agent_calls, without what the agent answered."""

    id: str
    conversation_id: str
    question: str
    started_ms: int
    ended_ms: int | None
    named_trace_id: str | None
    turn_trace_id: str | None
    agent_trace_id: str | None
    scored_trace_id: str | None
    waiting: bool  # answered, in a conversation that has ended, and not yet queued


@dataclass(frozen=True)
class Clues:
    info: TraceInfo
    ids: frozenset[str]  # everything in the trace that looks like one of ours
    questions: frozenset[str]

    @classmethod
    def of(cls, trace: Trace) -> "Clues":
        info = trace.info
        text = json.dumps([info.tags, info.metadata, [span.attributes for span in trace.spans]], default=str)
        asked = (decoded(span.inputs) for span in sorted(trace.spans, key=lambda span: span.start_ns))
        inputs = next((each for each in asked if each), None)
        users = [chat.text for chat in messages_in(inputs) if chat.role == "user"]
        questions = frozenset(each.strip() for each in users[-1:] or _texts(inputs))
        return cls(info, frozenset(_ID.findall(text)), questions)


def window(call: Call) -> tuple[int, int]:
    """When the call's trace may have begun."""
    return call.started_ms - CLOCK_SKEW_MS, (
        call.ended_ms or call.started_ms + _UNANSWERED_MS
    ) + CLOCK_SKEW_MS


def by_id(clues: Clues, calls: Sequence[Call]) -> Call | None:
    """A conversation's id fits all its turns; the question and then the time choose among them."""
    named = [call for call in calls if call.id in clues.ids or call.conversation_id in clues.ids]
    return min(
        named,
        key=lambda call: (
            call.question.strip() not in clues.questions,
            call.id not in clues.ids,
            _distance(clues.info, call),
        ),
        default=None,
    )


def by_question(traces: Sequence[Clues], calls: Sequence[Call]) -> dict[str, TraceInfo]:
    """By call id. One trace for each call at most, so that a user who asks the same is not swept up too."""
    pairs = [
        (_distance(clues.info, call), call.id, clues.info)
        for clues in traces
        for call in calls
        if call.question.strip() in clues.questions
        and window(call)[0] <= clues.info.started_ms <= window(call)[1]
    ]
    matched: dict[str, TraceInfo] = {}
    taken = set()
    for _, call_id, info in sorted(pairs, key=lambda pair: pair[0]):
        if call_id not in matched and info.id not in taken:
            matched[call_id] = info
            taken.add(info.id)
    return matched


def _distance(info: TraceInfo, call: Call) -> tuple[int, int]:
    """How far outside the call the trace began, and then how long after its start."""
    outside = max(call.started_ms - info.started_ms, info.started_ms - (call.ended_ms or info.started_ms), 0)
    return outside, abs(info.started_ms - call.started_ms)


def _texts(value: Any) -> Iterator[str]:
    stack = [value]
    while stack:
        part = stack.pop()
        if isinstance(part, str):
            yield part
        elif isinstance(part, dict | list):
            stack += part.values() if isinstance(part, dict) else part
