"""Writing a finished trace to a workspace, which takes its spans and its head in separate requests."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from mlflow.entities import TraceData, TraceInfo, TraceLocation, TraceState
from mlflow.exceptions import MlflowException

from tracejury.tracking.entities import to_mlflow
from tracejury.tracking.layout import tag_attributes
from tracejury.tracking.mlflow_internals import LOCATION_TAG, SPANS_TAG, parse_uc_location, upload_spans
from tracejury.tracking.store import MlflowRefused
from tracejury.tracking.trace import Span

(_TAG_PREFIX,) = tag_attributes({"": ""})


def write_trace(
    tracing: Any, experiment_id: str, tags: dict[str, str], trace_id: str, spans: Sequence[Span]
) -> None:
    """Leaves no head without its spans, because that would count as written. `tags` are the experiment's."""
    location, theirs = tags.get(LOCATION_TAG), [to_mlflow(trace_id, span) for span in spans]
    root = next(span for span in spans if span.parent_id is None)
    info = _head(trace_id, root, _place(experiment_id, location))
    if location:
        if not (table := tags.get(SPANS_TAG)):
            raise MlflowRefused(f"Experiment {experiment_id} does not name its table of spans ({SPANS_TAG}).")
        tracing.log_spans(table, theirs)
        tracing.start_trace(info)
        return
    stored = tracing.start_trace(info)  # its reply says where the spans go
    try:
        upload_spans(tracing, stored, TraceData(theirs))
    except BaseException:
        with suppress(MlflowException, OSError):
            tracing.delete_traces(experiment_id, trace_ids=[trace_id])
        raise


def _place(experiment_id: str, location: str | None) -> Any:
    if location is None:
        return TraceLocation.from_experiment_id(experiment_id)
    catalog, schema, prefix = parse_uc_location(location)
    if prefix:
        return TraceLocation.from_databricks_uc_table_prefix(catalog, schema, prefix)
    return TraceLocation.from_databricks_uc_schema(catalog, schema)


def _head(trace_id: str, root: Span, place: Any) -> Any:
    """What a server of one's own reads off the root span."""
    session = root.attributes.get("session.id")
    return TraceInfo(
        trace_id=trace_id,
        trace_location=place,
        request_time=root.start_ns // 1_000_000,
        execution_duration=((root.end_ns or root.start_ns) - root.start_ns) // 1_000_000,
        state=TraceState.ERROR if root.error else TraceState.OK,
        trace_metadata={"mlflow.trace_schema.version": "3"}
        | ({"mlflow.trace.session": session} if session else {}),
        tags={
            key.removeprefix(_TAG_PREFIX): value
            for key, value in root.attributes.items()
            if key.startswith(_TAG_PREFIX)
        },
    )
