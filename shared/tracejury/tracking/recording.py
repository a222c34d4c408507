"""Writing turns to MLflow as finished traces."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from tracejury.tracking.layout import spans_of
from tracejury.tracking.store import TraceStore
from tracejury.turn import Turn

MAX_BATCH = 100  # the most ids that one search takes


@dataclass(frozen=True)
class Recording:
    trace_id: str
    turn: Turn
    started_ms: int
    tags: dict[str, str] = field(default_factory=dict)


def trace_id_for(*key: object) -> str:
    """Trace ids are unique across a server, so the key should include the experiment's id."""
    return "tr-" + hashlib.sha256(json.dumps(key, default=str).encode()).hexdigest()[:32]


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
    """Returns the ids of the traces that were new."""
    added: list[str] = []
    for start in range(0, len(recordings), MAX_BATCH):
        batch = recordings[start : start + MAX_BATCH]
        by_id = {store.stored_id(experiment_id, each.trace_id): each for each in batch}
        known = store.infos(experiment_id, list(by_id))
        traces = {
            trace_id: spans_of(each.turn, each.trace_id, each.started_ms, each.tags)
            for trace_id, each in by_id.items()
            if trace_id not in known or known[trace_id].in_progress
        }
        store.log_spans(experiment_id, traces)
        added += traces
    return added
