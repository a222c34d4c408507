"""Between MLflow's classes and ours."""

import json
from typing import Any

from mlflow.entities import Span as MlflowSpan

from tracejury.db.tables.base import storable
from tracejury.tracking.trace import Assessment, Span, Trace, TraceInfo

_MAX_NAME = 250


def to_info(info: Any) -> TraceInfo:
    return TraceInfo(
        id=info.trace_id,
        experiment_id=info.experiment_id,
        started_ms=info.request_time,
        state=str(info.state.value),
        duration_ms=info.execution_duration,
        tags=dict(info.tags),
        metadata=dict(info.trace_metadata),
        assessments=tuple(_to_assessment(each) for each in info.assessments if each.feedback is not None),
    )


def to_trace(trace: Any) -> Trace:
    return Trace(to_info(trace.info), tuple(_to_span(span) for span in trace.data.spans))


def to_mlflow(trace_id: str, span: Span) -> Any:
    attributes = {**span.attributes, "mlflow.traceRequestId": trace_id}
    return MlflowSpan.from_dict(
        {
            "trace_id": trace_id,
            "span_id": span.id,
            "parent_span_id": span.parent_id,
            "name": storable(span.name)[:_MAX_NAME],
            "start_time_unix_nano": span.start_ns,
            "end_time_unix_nano": span.end_ns,
            "status": {"code": "ERROR" if span.error else "OK", "message": storable(span.error or "")},
            "attributes": {
                key: storable(json.dumps(value, ensure_ascii=False, default=str))
                for key, value in attributes.items()
                if value is not None
            },
        }
    )


def _to_assessment(feedback: Any) -> Assessment:
    return Assessment(
        id=feedback.assessment_id,
        name=feedback.name,
        value=feedback.value,
        rationale=feedback.rationale,
        source_type=str(feedback.source.source_type),
        source_id=feedback.source.source_id or "",
        metadata=dict(feedback.metadata or {}),
        valid=feedback.valid is not False,
        overrides=feedback.overrides or None,
        updated_ms=feedback.last_update_time_ms,
    )


def _to_span(span: Any) -> Span:
    failed = span.status.status_code == "ERROR"
    return Span(
        id=span.span_id,
        parent_id=span.parent_id,
        name=span.name,
        start_ns=span.start_time_ns,
        end_ns=span.end_time_ns,
        error=(span.status.description or "the span ended in an error") if failed else None,
        attributes=span.attributes,
        events=tuple((event.name, dict(event.attributes)) for event in span.events),
    )
