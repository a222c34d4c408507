"""Traces for tests: on a real MLflow server (one request each), or in memory."""

import itertools
import time
import uuid
from dataclasses import replace

from tracejury.tracking.layout import spans_of, tag_attributes
from tracejury.tracking.trace import Span, Trace, TraceInfo
from tracejury.turn import Step, Turn

QUESTION, ANSWER = "삼성전자 주가 알려줘", "현재가는 71,500원입니다."
_ticks = itertools.count()


def new_trace_id():
    return f"tr-{uuid.uuid4().hex}"


def now_ms():
    return int(time.time() * 1000)


def make_turn(question=QUESTION, answer=ANSWER, tools=(("get_price", {}, {"price": 71500}),), **fields):
    """`tools` holds (name, arguments, result). By default both code scorers pass the turn."""
    steps = []
    for number, (name, arguments, result) in enumerate(tools):
        steps += [
            Step(kind="tool_call", name=name, content=arguments, call_id=f"c{number}"),
            Step(kind="tool_result", name=name, content=result, call_id=f"c{number}"),
        ]
    steps += [Step(kind="generation", content=answer), Step(kind="response", content=answer)]
    return Turn(question=question, answer=answer, steps=tuple(steps), **fields)


def log_turn(store, experiment, at_ms=None, turn=None, tags=None, trace_id=None, **fields):
    """Logs a finished trace of `turn`, or of `make_turn(**fields)`, and returns its id."""
    trace_id = trace_id or new_trace_id()
    spans = spans_of(turn or make_turn(**fields), trace_id, at_ms or now_ms(), tags or {})
    store.log_spans(experiment.id, {trace_id: spans})
    return trace_id


def log_turns(store, experiment, times_ms, tags=None, **fields):
    """A trace at each of the times, all in one request. Returns their ids."""
    turn = make_turn(**fields)
    traces = {(trace_id := new_trace_id()): spans_of(turn, trace_id, at, tags or {}) for at in times_ms}
    store.log_spans(experiment.id, traces)
    return list(traces)


def span(name, parent=None, kind=None, inputs=None, outputs=None, at_ms=None, ms=1, error=None, **attributes):
    """Without `at_ms`, each span starts after the one made before it."""
    start_ns = (1_790_000_000_000 + 10 * next(_ticks) if at_ms is None else at_ms) * 1_000_000
    given = {"mlflow.spanType": kind, "mlflow.spanInputs": inputs, "mlflow.spanOutputs": outputs}
    attributes |= {key: value for key, value in given.items() if value is not None}
    parent_id = parent.id if isinstance(parent, Span) else parent
    return Span(
        uuid.uuid4().hex[:16], parent_id, name, start_ns, start_ns + ms * 1_000_000, error, attributes
    )


def finish_shape(at_ms, question=QUESTION, answer=ANSWER, ms=1000):
    """[root, tool, finish]: the question is the root's user_input, the answer finish's final_response."""
    root = span("agent", None, "AGENT", {"user_input": question}, at_ms=at_ms, ms=ms)
    return [
        root,
        span("get_price", root, "TOOL", {"ticker": "005930"}, {"price": 71500}, at_ms=at_ms),
        span("finish", root, "CHAIN", outputs={"final_response": answer}, at_ms=at_ms + ms - 1),
    ]


def log_raw(store, experiment, spans, tags=None, trace_id=None):
    """Logs the spans as a new trace, or adds them to `trace_id`. Tags need the root among them."""
    trace_id = trace_id or new_trace_id()
    tagged = tag_attributes(tags or {})
    spans = [each if each.parent_id else replace(each, attributes=each.attributes | tagged) for each in spans]
    store.log_spans(experiment.id, {trace_id: spans})
    return trace_id


def log_unfinished(store, experiment, at_ms, **fields):
    """Returns the id of an IN_PROGRESS trace that has no answer yet, and a function that finishes it."""
    root, tool, finish = finish_shape(at_ms, **fields)
    trace_id = log_raw(store, experiment, [tool])
    return trace_id, lambda: log_raw(store, experiment, [finish, root], trace_id=trace_id)


def log_remote_parent(store, experiment, at_ms, question=QUESTION, answer=ANSWER):
    """An answered trace that MLflow leaves IN_PROGRESS for good."""
    inputs, outputs = [{"role": "user", "content": question}], [{"role": "assistant", "content": answer}]
    return log_raw(store, experiment, [span("agent", "0000000000003039", "AGENT", inputs, outputs, at_ms)])


def in_memory(spans, state="OK", tags=None, metadata=None):
    started_ms = min((each.start_ns for each in spans), default=0) // 1_000_000
    return Trace(
        TraceInfo(new_trace_id(), "1", started_ms, state, None, tags or {}, metadata or {}), tuple(spans)
    )
