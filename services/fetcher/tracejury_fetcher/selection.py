"""What a fetch does with each trace. SQL decides; the review tag speaks only for traces never read here."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.messaging.work import Priority
from tracejury.record import verdicts
from tracejury.record.states import Reason, Redo, State, Traffic
from tracejury.record.verdicts import Stamp
from tracejury.store.trace import GOLDEN_TAG, QUIET_SECONDS, REVIEW_TAG, Experiment, Head
from tracejury.tables.scoring import runs, traces

# An unfinished trace starts with its first stored span, and earlier once its root arrives.
_DRIFT_MS = 6 * 3600 * 1000


@dataclass(frozen=True)
class Request:
    experiment: Experiment
    day: date
    versions: Callable[[str], Mapping[str, str | None]]  # the scorers that a trace should have
    reader_version: str
    redo: Redo = Redo.OUTDATED
    limit: int | None = None
    rules: list[str] | None = None
    kind: str = "manual"
    trigger: str = "manual"
    priority: Priority = Priority.NORMAL
    waited_for: bool = False  # the caller stays until the run ends, and so can take over abandoned work


class Choice(NamedTuple):
    head: Head
    known: sa.Row[Any] | None
    stamps: Mapping[str, Stamp]
    state: State
    reason: str | None


def choose(connection: sa.Connection, request: Request, heads: Sequence[Head]) -> list[Choice]:
    """`heads` come newest first, so a limit takes the newest of those that need scoring."""
    if not heads:
        return []
    # By time, not by day: after a change of zone a trace may be stored under the day next door.
    listed = (
        (traces.c.experiment_id == request.experiment.id)
        & traces.c.day.between(request.day - timedelta(days=2), request.day + timedelta(days=2))
        & traces.c.started_ms.between(heads[-1].started_ms - _DRIFT_MS, heads[0].started_ms + _DRIFT_MS)
    )
    rows = connection.execute(sa.select(traces, runs.c.held_until).outerjoin(runs).where(listed))
    known = {row.id: row for row in rows}
    stamps = verdicts.stamps(connection, listed)
    choices, room = [], len(heads) if request.limit is None else request.limit
    for head in heads:
        state, reason = _decide(request, head, known.get(head.id), stamps[head.id])
        if state == State.QUEUED and (room := room - 1) < 0:
            state, reason = State.SKIPPED, Reason.OVER_LIMIT
        choices.append(Choice(head, known.get(head.id), stamps[head.id], state, reason))
    return choices


def _decide(
    request: Request, head: Head, known: sa.Row[Any] | None, stamps: Mapping[str, Stamp]
) -> tuple[State, str | None]:
    queue, forced = (State.QUEUED, None), request.redo == Redo.ALL
    if GOLDEN_TAG in head.tags or (known and known.traffic == Traffic.GOLDEN):
        return State.SKIPPED, Reason.GOLDEN
    if known and known.state == State.QUEUED:
        abandoned = (known.held_until or 0) < time.time()
        return (
            queue if abandoned and (request.waited_for or forced) else (State.SKIPPED, Reason.IN_ANOTHER_RUN)
        )
    if head.in_progress and time.time() - head.started_ms / 1000 < QUIET_SECONDS:
        return State.PENDING, Reason.IN_PROGRESS
    if forced:
        return queue
    if known is None or known.run_id is None:
        return (State.SKIPPED, Reason.ALREADY_REVIEWED) if REVIEW_TAG in head.tags else queue
    if known.state == State.FAILED:
        return State.FAILED, known.reason  # set aside until `retry`
    if known.state == State.PENDING:
        return queue
    reads_differently = (known.reader_version, known.source_state) != (request.reader_version, head.state)
    if known.state == State.SKIPPED:
        return queue if reads_differently else (State.SKIPPED, known.reason)
    if reads_differently and request.redo == Redo.OUTDATED:
        return queue
    owed = verdicts.owed(request.versions(head.id), stamps, request.redo)
    return queue if owed else (State.SKIPPED, Reason.ALREADY_REVIEWED)
