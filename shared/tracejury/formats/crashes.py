"""Whether a trace without an answer crashed, and where."""

import re
from collections import defaultdict
from dataclasses import dataclass

from tracejury.tracking.trace import Span, Trace

_TYPED = re.compile(r"((?:\w+\.)*[A-Z]\w+): *(.*)", re.ASCII | re.DOTALL)
_KINDS = {"TOOL": "tool", "RETRIEVER": "tool", "CHAT_MODEL": "model", "LLM": "model"}
_PAUSES = ("GraphInterrupt", "NodeInterrupt")  # how LangGraph stops to wait for a person
_UNSAID = "the span ended in an error"


@dataclass(frozen=True)
class Crash:
    """None is unknown."""

    error_type: str | None = None  # the exception's class, without its module
    message: str | None = None
    step: str | None = None  # the name of the span that raised it
    step_kind: str | None = None  # tool, model or agent

    @property
    def error(self) -> str:
        return ": ".join(filter(None, [self.error_type, self.message]))


def crash_in(trace: Trace) -> Crash | None:
    """The error that ended the work. One that the agent caught, and went on from, is none."""
    by_id = {span.id: span for span in trace.spans}
    failed: dict[str | None, list[Span]] = defaultdict(list)  # by the failed span directly above
    for span in sorted((each for each in trace.spans if each.error), key=_end):
        parent = by_id.get(span.parent_id or "")
        failed[parent.id if parent and parent.error else None].append(span)
    last_start = max((span.start_ns for span in trace.spans), default=0)
    fatal = [span for span in failed[None] if span.parent_id is None or _end(span) >= last_start]
    if not fatal:
        return Crash() if trace.info.state == "ERROR" else None
    span = fatal[-1]
    while causes := [child for child in failed.pop(span.id, []) if _led_to(child, span)]:
        span = causes[-1]
    error_type, message = _exception(span)
    if error_type in _PAUSES:
        return None
    return Crash(error_type, message, span.name, _KINDS.get(span.type, "agent"))


def _end(span: Span) -> int:
    return span.end_ns or span.start_ns


def _led_to(child: Span, parent: Span) -> bool:
    """An exception that passes up, or is wrapped, is quoted by the span above."""
    inner, outer = _exception(child), _exception(parent)
    if inner == outer or not any(inner) or not any(outer):
        return True
    quoted = f"{parent.error}\n{outer[1]}\n{_event(parent).get('exception.stacktrace')}"
    return str(inner[1] or inner[0]) in quoted


def _event(span: Span) -> dict[str, object]:
    return next((fields for name, fields in reversed(span.events) if name == "exception"), {})


def _exception(span: Span) -> tuple[str | None, str | None]:
    """Its type and message, from OpenTelemetry's exception event or else from the span's status."""
    event, status = _event(span), "" if span.error == _UNSAID else span.error or ""
    typed = _TYPED.fullmatch(status)
    name = event.get("exception.type") or span.attributes.get("error.type") or (typed and typed[1])
    message = event.get("exception.message") or (typed[2] if typed else status)
    return str(name).rpartition(".")[2] if name else None, str(message).strip() or None
