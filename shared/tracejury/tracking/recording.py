"""Writing turns to MLflow as finished traces.

A trace, its spans, its tags and its session go in one request, which MLflow stores whole or not at all.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mlflow.entities import Span as MlflowSpan

from tracejury.db.tables.base import storable
from tracejury.errors import first_line
from tracejury.tracking.client import MlflowRefused, TraceStore
from tracejury.tracking.databricks import recording as workspace
from tracejury.tracking.databricks.store import DatabricksStore
from tracejury.tracking.layout import spans_of
from tracejury.tracking.trace import Span
from tracejury.turn import Turn

MAX_BATCH = 100  # the most ids that one search takes
_MAX_NAME = 250


@dataclass(frozen=True)
class Recording:
    trace_id: str
    turn: Turn
    started_ms: int
    tags: dict[str, str] = field(default_factory=dict)


def trace_id_for(*key: object) -> str:
    """Trace ids are unique across a server, so the key should include the experiment's id."""
    return "tr-" + hashlib.sha256(json.dumps(key, default=str).encode()).hexdigest()[:32]


def stored_id(store: TraceStore, experiment_id: str, trace_id: str) -> str:
    """The id under which a recorded trace is found. Unity Catalog puts its location in front."""
    return workspace.id_in(store, experiment_id, trace_id) if isinstance(store, DatabricksStore) else trace_id


def record_turn(
    store: TraceStore,
    experiment_id: str,
    trace_id: str,
    turn: Turn,
    started_ms: int,
    tags: dict[str, str] | None = None,
) -> bool:
    """False when the trace is there already, in which case it stays as it is."""
    return bool(record_turns(store, experiment_id, [Recording(trace_id, turn, started_ms, tags or {})]))


def record_turns(store: TraceStore, experiment_id: str, recordings: Sequence[Recording]) -> list[str]:
    """Two requests for each hundred. Returns the ids of the traces that were new."""
    added: list[str] = []
    for start in range(0, len(recordings), MAX_BATCH):
        batch = recordings[start : start + MAX_BATCH]
        by_id = {stored_id(store, experiment_id, each.trace_id): each for each in batch}
        known = store.infos(experiment_id, list(by_id))
        traces = {
            trace_id: spans_of(each.turn, each.trace_id, each.started_ms, each.tags)
            for trace_id, each in by_id.items()
            if trace_id not in known
        }
        log_spans(store, experiment_id, traces)
        added += traces
    return added


def log_spans(store: TraceStore, experiment_id: str, traces: Mapping[str, Sequence[Span]]) -> None:
    """Spans by trace id. A trace is IN_PROGRESS until a span without a parent arrives."""
    if isinstance(store, DatabricksStore):
        _write_to_workspace(store, experiment_id, traces)
        return
    spans = [to_mlflow(trace_id, span) for trace_id, spans in traces.items() for span in spans]
    with store.calling("store traces"):
        try:
            store.tracing.log_spans(experiment_id, spans)
        except NotImplementedError as error:  # also what the client raises when the server is down
            store.probe()
            raise MlflowRefused(f"MLflow could not store traces: {first_line(error)}") from None


def _write_to_workspace(
    store: DatabricksStore, experiment_id: str, traces: Mapping[str, Sequence[Span]]
) -> None:
    """A trace that is there stays as it is: writing would replace its spans, not add to them."""
    known = store.infos(experiment_id, list(traces))
    for trace_id, spans in traces.items():
        if trace_id not in known:
            root = next(span for span in spans if span.parent_id is None)
            workspace.write_trace(
                store, experiment_id, trace_id, root, [to_mlflow(trace_id, s) for s in spans]
            )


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
