"""Sending spans to an MLflow server, in the way that its version stores rightly.

From 3.13, spans sent over OTLP are a whole trace. Before, its tags go in a head of their own, and before
3.6 its spans are a file among the artifacts.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from json import dumps
from typing import Any

from mlflow.entities import TraceData, TraceInfo, TraceLocation, TraceState

from tracejury.tracking.connection import CLIENT_ERRORS, Version, dotted
from tracejury.tracking.entities import to_mlflow
from tracejury.tracking.layout import tag_attributes
from tracejury.tracking.mlflow_internals import add_previews, post_spans, upload_spans
from tracejury.tracking.store import MlflowRefused
from tracejury.tracking.trace import Span

READS_OTLP, _DECODES_TEXT, _TAGS_FROM_SPANS = (3, 6), (3, 7), (3, 13)
OTLP_NEEDS = f"Traces that are sent over OpenTelemetry need MLflow {dotted(READS_OTLP)} or later."

(_TAG_PREFIX,) = tag_attributes({"": ""})
_METADATA = {"session.id": "mlflow.trace.session", "mlflow.chat.tokenUsage": "mlflow.trace.tokenUsage"}


def batches(version: Version, traces: Mapping[str, Sequence[Span]]) -> list[Mapping[str, Sequence[Span]]]:
    """The traces, in the parts that `write_traces` takes."""
    return [traces] if version >= _TAGS_FROM_SPANS else [{key: spans} for key, spans in traces.items()]


def write_traces(
    tracing: Any, version: Version, experiment_id: str, traces: Mapping[str, Sequence[Span]]
) -> None:
    """It may be repeated. A trace that is cut short stays IN_PROGRESS, which `record_turns` writes again."""
    theirs = [to_mlflow(trace_id, span) for trace_id, spans in traces.items() for span in spans]
    trace_id, spans = next(iter(traces.items()))
    if version >= _TAGS_FROM_SPANS or not any(map(_tags_of, spans)):  # no tags: spans that join a trace
        if version < READS_OTLP:
            raise MlflowRefused(f"MLflow {dotted(version)} cannot add spans to a trace. {OTLP_NEEDS}")
        post_spans(tracing, experiment_id, theirs, version >= _DECODES_TEXT)
        return
    head = head_of(trace_id, spans, theirs, TraceLocation.from_experiment_id(experiment_id))
    begun = replace(head, state=TraceState.IN_PROGRESS, tags=dict(head.tags))
    if version < READS_OTLP:
        write_with_file(tracing, experiment_id, begun, theirs)
    else:
        tracing.start_trace(begun)
        post_spans(tracing, experiment_id, theirs, version >= _DECODES_TEXT)
        head.tags["mlflow.trace.spansLocation"] = "TRACKING_STORE"  # a head replaces the server's own tags
    tracing.start_trace(head)  # last, because these servers count a span's tokens again in its parent


def write_with_file(tracing: Any, experiment_id: str, head: Any, theirs: list[Any]) -> None:
    """Stores the head, then the spans as a file. If the file fails, the head is removed."""
    stored = tracing.start_trace(head)  # its reply says where the spans go
    try:
        upload_spans(tracing, stored, TraceData(theirs))
    except BaseException:
        with suppress(*CLIENT_ERRORS):
            tracing.delete_traces(experiment_id, trace_ids=[head.trace_id])
        raise


def head_of(trace_id: str, spans: Sequence[Span], theirs: list[Any], place: Any) -> Any:
    """What a recent server reads off the root span. `theirs` are the same spans in MLflow's classes."""
    root = next(span for span in spans if span.parent_id is None)
    stated = {name: value for key, name in _METADATA.items() if (value := root.attributes.get(key))}
    head = TraceInfo(
        trace_id=trace_id,
        trace_location=place,
        request_time=root.start_ns // 1_000_000,
        execution_duration=((root.end_ns or root.start_ns) - root.start_ns) // 1_000_000,
        state=TraceState.ERROR if root.error else TraceState.OK,
        trace_metadata={"mlflow.trace_schema.version": "3"}
        | {name: value if isinstance(value, str) else dumps(value) for name, value in stated.items()},
        tags=_tags_of(root),
    )
    add_previews(head, TraceData(theirs))
    return head


def _tags_of(span: Span) -> dict[str, str]:
    tagged = (key for key in span.attributes if key.startswith(_TAG_PREFIX))
    return {key.removeprefix(_TAG_PREFIX): span.attributes[key] for key in tagged}
