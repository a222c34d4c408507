"""Writing a finished trace to a workspace, which takes its spans and its head in separate requests."""

from collections.abc import Sequence
from typing import Any

from mlflow.entities import TraceLocation

from tracejury.tracking.entities import to_mlflow
from tracejury.tracking.mlflow_internals import LOCATION_TAG, SPANS_TAG, parse_uc_location
from tracejury.tracking.store import MlflowRefused
from tracejury.tracking.trace import Span
from tracejury.tracking.writing import head_of, write_with_file


def write_trace(
    tracing: Any, experiment_id: str, tags: dict[str, str], trace_id: str, spans: Sequence[Span]
) -> None:
    """Leaves no head without its spans, because that would count as written. `tags` are the experiment's."""
    location, theirs = tags.get(LOCATION_TAG), [to_mlflow(trace_id, span) for span in spans]
    head = head_of(trace_id, spans, theirs, _place(experiment_id, location))
    if not location:
        write_with_file(tracing, experiment_id, head, theirs)
    elif table := tags.get(SPANS_TAG):
        tracing.log_spans(table, theirs)
        tracing.start_trace(head)
    else:
        raise MlflowRefused(f"Experiment {experiment_id} does not name its table of spans ({SPANS_TAG}).")


def _place(experiment_id: str, location: str | None) -> Any:
    if location is None:
        return TraceLocation.from_experiment_id(experiment_id)
    catalog, schema, prefix = parse_uc_location(location)
    if prefix:
        return TraceLocation.from_databricks_uc_table_prefix(catalog, schema, prefix)
    return TraceLocation.from_databricks_uc_schema(catalog, schema)
