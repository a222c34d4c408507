"""Tells which of our calls a trace came from, when the agent did not say."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from tracejury.formats.chat.message import decoded, label
from tracejury.formats.chat.reading import messages_in
from tracejury.tracking.trace import Trace, TraceInfo

CLOCK_SKEW_MS = 1000
_SAME_CLOCK_MS = 50
_UNANSWERED_MS = 3000  # how soon the trace of a call that we never saw end must have begun
_ID = re.compile(r"[0-9a-f]{8}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{12}")
_WHOSE = r"(?:.*[._])?(?:(?:end)?user|customer|session|conversation|thread(?!\.))[._-]?id"
_ID_FIELD = re.compile(_WHOSE, re.IGNORECASE)
_ID_TAG = re.compile(rf"{_WHOSE}|(?:mlflow\.trace\.)?(?:user|session|conversation)", re.IGNORECASE)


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
    is_somebodys: bool  # it names a user or a conversation

    @classmethod
    def of(cls, trace: Trace) -> "Clues":
        info = trace.info
        text = json.dumps([info.tags, info.metadata, [span.attributes for span in trace.spans]], default=str)
        asked = (decoded(span.inputs) for span in sorted(trace.spans, key=lambda span: span.start_ns))
        inputs = next((each for each in asked if each), None)
        users = [chat.text for chat in messages_in(inputs) if chat.role == "user"]
        questions = frozenset(each.strip() for each in users[-1:] or _texts(inputs))
        return cls(info, frozenset(_ID.findall(text)), questions, _names_somebody(trace, inputs))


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
    """By call id, the one trace that has its question and began during it. The traces hold no id of ours.

    So one that names a user or a conversation names another. Where more traces fit than there were calls,
    one is a user's and nothing tells which: none is taken.
    """
    matched: dict[str, TraceInfo] = {}
    for (start, end), alike in _overlapping(calls):
        question = alike[0].question.strip()
        fitting = [
            each.info
            for each in traces
            if question in each.questions and start <= each.info.started_ms <= end and not each.is_somebodys
        ]
        pairs = [(_distance(info, call), call, info) for info in fitting for call in alike]
        taken = set()
        for _, call, info in sorted(pairs, key=lambda pair: pair[0]) if len(fitting) <= len(alike) else ():
            during = window(call)[0] <= info.started_ms <= window(call)[1]
            if during and call.id not in matched and info.id not in taken:
                matched[call.id] = info
                taken.add(info.id)
    return matched


def began_during(info: TraceInfo, call: Call) -> bool:
    """With no allowance for a clock that is off."""
    return _distance(info, call)[0] <= _SAME_CLOCK_MS


def is_no_coincidence(traced: Sequence[Call], calls: Sequence[Call]) -> bool:
    """A user may ask one of our questions as we do. That is no sign that the agent traces our calls."""
    return all(
        len(set(map(key, traced))) >= min(2, len(set(map(key, calls))))
        for key in (attrgetter("question"), attrgetter("conversation_id"))
    )


def ended_alike(trace: Trace, answer: str | None) -> bool:
    """Whether the trace holds the answer that we got, or most of it. With None, whether it failed too."""
    if answer is None:
        return trace.info.state != "OK" or any(span.error for span in trace.spans)
    got = "".join(answer.split())
    for span in trace.spans:
        said = ["".join(each.split()) for each in _texts(span.outputs)]
        if got in "".join(said) or any(2 * len(each) >= len(got) and each in got for each in said):
            return True
    return False


def _names_somebody(trace: Trace, inputs: Any) -> bool:
    places = (trace.info.tags, trace.info.metadata, *(span.attributes for span in trace.spans))
    tagged = any(_ID_TAG.fullmatch(name) and label(place, name) for place in places for name in place)
    fields = inputs if isinstance(inputs, dict) else {}
    return tagged or any(_ID_FIELD.fullmatch(name) and label(fields, name) for name in fields)


def _overlapping(calls: Sequence[Call]) -> list[tuple[list[int], list[Call]]]:
    """Repeats of one question whose traces cannot be told apart by time, with the period that they span."""
    groups: list[tuple[list[int], list[Call]]] = []
    for call in sorted(calls, key=lambda each: (each.question.strip(), each.started_ms)):
        start, end = window(call)
        if (
            groups
            and groups[-1][1][0].question.strip() == call.question.strip()
            and start <= groups[-1][0][1]
        ):
            groups[-1][0][1] = max(groups[-1][0][1], end)
            groups[-1][1].append(call)
        else:
            groups.append(([start, end], [call]))
    return groups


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
        if isinstance(part := decoded(part), dict | list):
            stack += reversed(part.values() if isinstance(part, dict) else part)
