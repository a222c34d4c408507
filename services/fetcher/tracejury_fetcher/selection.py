"""What a fetch does with each trace. SQL decides; the review tag speaks only for traces never read here."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.db.queries import verdicts
from tracejury.db.queries.queueing import ORDER_ID
from tracejury.db.queries.verdicts import Stamp
from tracejury.db.states import Reason, Redo, State, Traffic
from tracejury.db.tables.scoring import runs, traces
from tracejury.erasure.marks import forgotten_traces
from tracejury.messaging.work import Priority
from tracejury.service.setups import Setup
from tracejury.tracking.trace import GOLDEN_TAG, QUIET_SECONDS, REVIEW_TAG, Experiment, TraceInfo

# An unfinished trace starts with its first stored span, and earlier once its root arrives.
_DRIFT_MS = 6 * 3600 * 1000


@dataclass(frozen=True)
class FetchOrder:
    experiment: Experiment
    day: date
    versions: Callable[[str], Mapping[str, str | None]]  # the scorers that a trace should have
    reader_version: str
    setup: Setup
    redo: Redo = Redo.OUTDATED
    limit: int | None = None
    rules: list[str] | None = None
    kind: str = "manual"
    trigger: str = "manual"
    priority: Priority = Priority.NORMAL
    waited_for: bool = False  # the caller stays until the run ends, and so can take over abandoned work


class Choice(NamedTuple):
    info: TraceInfo
    known: sa.Row[Any] | None
    stamps: Mapping[str, Stamp]
    state: State
    reason: str | None

    def earlier_order(self, redo: Redo) -> str | None:
        """The run that left this trace unfinished, if it asked for more to be redone than `redo` does."""
        known, strength = self.known, list(Redo).index
        if known and known.run_id and known.state in (State.QUEUED, State.PENDING):
            return (known.ordered_by or known.run_id) if strength(known.redo) > strength(redo) else None
        return None


def choose(connection: sa.Connection, order: FetchOrder, infos: Sequence[TraceInfo]) -> list[Choice]:
    """`infos` come newest first, so a limit takes the newest of those that need scoring."""
    if not infos:
        return []
    # By time, not by day: after a change of zone a trace may be stored under the day next door.
    listed = (
        (traces.c.experiment_id == order.experiment.id)
        & traces.c.day.between(order.day - timedelta(days=2), order.day + timedelta(days=2))
        & traces.c.started_ms.between(infos[-1].started_ms - _DRIFT_MS, infos[0].started_ms + _DRIFT_MS)
    )
    ordered = runs.alias()
    joined = traces.outerjoin(runs).outerjoin(ordered, ordered.c.id == ORDER_ID)
    of_runs = (runs.c.held_until, runs.c.setup_id, ordered.c.redo)
    rows = connection.execute(sa.select(traces, *of_runs).select_from(joined).where(listed))
    known = {row.id: row for row in rows}
    stamps = verdicts.stamps(connection, listed)
    # One that is unfinished goes to a scorer once more, which ends it without reading it.
    unfinished = {row.id for row in known.values() if row.state in (State.QUEUED, State.PENDING)}
    forgotten = forgotten_traces(connection) - unfinished
    choices, room = [], len(infos) if order.limit is None else order.limit
    for info in infos:
        state, reason = _decide(order, info, known.get(info.id), stamps[info.id])
        if state == State.QUEUED and info.id in forgotten:
            state, reason = State.SKIPPED, Reason.FORGOTTEN
        if state == State.QUEUED and (room := room - 1) < 0:
            state, reason = State.SKIPPED, Reason.OVER_LIMIT
        choices.append(Choice(info, known.get(info.id), stamps[info.id], state, reason))
    return choices


def _decide(
    order: FetchOrder, info: TraceInfo, known: sa.Row[Any] | None, stamps: Mapping[str, Stamp]
) -> tuple[State, str | None]:
    queue, forced = (State.QUEUED, None), order.redo == Redo.ALL
    if GOLDEN_TAG in info.tags:
        return State.SKIPPED, Reason.GOLDEN
    if known and known.traffic == Traffic.GOLDEN:
        # A person has removed the tag, unless a golden run set it just after the day was listed.
        in_use = known.state == State.QUEUED or (known.held_until or 0) > time.time()
        return queue if forced and not in_use else (State.SKIPPED, Reason.GOLDEN)
    if known and known.state == State.QUEUED:
        abandoned = (known.held_until or 0) < time.time()
        forced |= known.setup_id != order.setup.id  # the settings have changed since
        return queue if abandoned and (order.waited_for or forced) else (State.SKIPPED, Reason.IN_ANOTHER_RUN)
    if info.in_progress and time.time() - info.started_ms / 1000 < QUIET_SECONDS:
        return State.PENDING, Reason.IN_PROGRESS
    if forced:
        return queue
    if known is None or known.run_id is None:
        return (State.SKIPPED, Reason.ALREADY_REVIEWED) if REVIEW_TAG in info.tags else queue
    if known.state == State.FAILED:
        return State.FAILED, known.reason  # set aside until `retry`
    if known.state == State.PENDING or known.reason == Reason.DELETED:  # MLflow lists it, so it is not
        return queue
    reads_differently = (known.reader_version, known.source_state) != (order.reader_version, info.state)
    if known.state == State.SKIPPED:
        of_crash = {name: version for name, version in order.versions(info.id).items() if name in stamps}
        is_outdated = reads_differently or verdicts.owed(of_crash, stamps, order.redo)
        return queue if is_outdated else (State.SKIPPED, known.reason)
    if reads_differently and order.redo == Redo.OUTDATED:
        return queue
    owed = verdicts.owed(order.versions(info.id), stamps, order.redo)
    return queue if owed else (State.SKIPPED, Reason.ALREADY_REVIEWED)
