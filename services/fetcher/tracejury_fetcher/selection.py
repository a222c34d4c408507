"""What a fetch does with each trace. SQL decides; the review tag speaks only for traces never read here."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.db.queries import conversations, verdicts
from tracejury.db.queries.calibration import adopted_examples
from tracejury.db.queries.queueing import ORDER_ID
from tracejury.db.queries.verdicts import Stamp
from tracejury.db.states import LIVE, Reason, Redo, State, Traffic
from tracejury.db.tables.scoring import runs, traces
from tracejury.erasure.marks import forgotten_traces
from tracejury.formats import Reader
from tracejury.messaging.work import Priority
from tracejury.scorers.selection import Selection, select_scorers
from tracejury.service.runtime import Runtime
from tracejury.service.setups import Setup
from tracejury.tracking.trace import GOLDEN_TAG, QUIET_SECONDS, REVIEW_TAG, Experiment, TraceInfo

AT_ONCE = 250  # traces in one transaction, which keeps every other writer of SQLite waiting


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
    # The scorers that a conversation should have. None: there are none for any.
    conversation_versions: Callable[[str], Mapping[str, str | None]] | None = None
    mirrors: Callable[[str, str | None], bool] = lambda _scorer, _status: True  # as in a Selection


def plain_order(
    runtime: Runtime, name: str, day: date, rules: list[str] | None = None
) -> tuple[FetchOrder, Selection]:
    """Under the experiment's own settings. It writes nothing."""
    experiment = runtime.store.experiment(name)
    runtime.experiments.require_own_section(experiment)
    settings = runtime.settings.for_experiment(experiment.name)
    with runtime.db.read() as connection:
        examples = adopted_examples(connection, experiment.id)
    selection, setup = select_scorers(settings, rules).with_examples(examples), Setup.of(runtime, experiment)
    selection.require_fit_for_production()
    order = FetchOrder(experiment, day, selection.versions, Reader(settings).version, setup, rules=rules)
    of_whole = selection.conversation_versions if selection.conversation_names else None
    return replace(order, conversation_versions=of_whole, mirrors=selection.mirrors), selection


def strength(redo: str) -> int:
    return list(Redo).index(Redo(redo))


def pages(infos: Iterable[TraceInfo], size: int = AT_ONCE) -> Iterator[tuple[list[TraceInfo], bool]]:
    """Each page, and whether it is the last, which may be empty."""
    remaining, is_last = iter(infos), False
    while not is_last:
        page = list(islice(remaining, size))
        is_last = len(page) < size
        yield list({info.id: info for info in page}.values()), is_last  # a start can move while we page


class Choice(NamedTuple):
    info: TraceInfo
    known: sa.Row[Any] | None
    stamps: Mapping[str, Stamp]
    state: State
    reason: str | None

    def is_in(self, run_id: str | None) -> bool:
        return bool(run_id and self.known and self.known.run_id == run_id)

    def earlier_order(self, redo: Redo) -> str | None:
        """The run that left this trace unfinished, if it asked for more to be redone than `redo` does."""
        known = self.known
        if known and known.run_id and known.state in (State.QUEUED, State.PENDING):
            return (known.ordered_by or known.run_id) if strength(known.redo) > strength(redo) else None
        return None


def choose(
    connection: sa.Connection,
    order: FetchOrder,
    infos: Sequence[TraceInfo],
    taken: int = 0,
    run_id: str | None = None,
) -> list[Choice]:
    """For one page, after earlier ones have put `taken` traces into the run. A limit takes the first."""
    ids = [info.id for info in infos]
    listed, ordered = traces.c.id.in_(ids), runs.alias()
    joined = traces.outerjoin(runs).outerjoin(ordered, ordered.c.id == ORDER_ID)
    of_runs = (runs.c.held_until, runs.c.setup_id, runs.c.trigger, ordered.c.redo)
    rows = connection.execute(sa.select(traces, *of_runs).select_from(joined).where(listed))
    known = {row.id: row for row in rows}
    stamps = verdicts.stamps(connection, listed)
    # One that is unfinished goes to a scorer once more, which ends it without reading it.
    unfinished = {row.id for row in known.values() if row.state in (State.QUEUED, State.PENDING)}
    forgotten = forgotten_traces(connection, ids) - unfinished
    wanted = order.conversation_versions
    owing = set(conversations.owing(connection, listed, wanted, order.redo)) if wanted else set()
    choices, room = [], len(infos) if order.limit is None else order.limit - taken
    for info in infos:
        state, reason = _decide(order, info, known.get(info.id), stamps[info.id], run_id)
        if (
            info.id in owing
            and state == State.SKIPPED
            and reason not in (Reason.GOLDEN, Reason.IN_ANOTHER_RUN)
        ):
            state, reason = State.QUEUED, None
        if state == State.QUEUED and info.id in forgotten:
            state, reason = State.SKIPPED, Reason.FORGOTTEN
        if state == State.QUEUED and (room := room - 1) < 0:
            state, reason = State.SKIPPED, Reason.OVER_LIMIT
        choices.append(Choice(info, known.get(info.id), stamps[info.id], state, reason))
    return choices


def _decide(
    order: FetchOrder,
    info: TraceInfo,
    known: sa.Row[Any] | None,
    stamps: Mapping[str, Stamp],
    run_id: str | None,
) -> tuple[State, str | None]:
    queue, forced = (State.QUEUED, None), order.redo == Redo.ALL
    if GOLDEN_TAG in info.tags:
        return State.SKIPPED, Reason.GOLDEN
    if known and known.traffic == Traffic.GOLDEN:
        # A person has removed the tag, unless a golden run set it just after the day was listed.
        in_use = known.state == State.QUEUED or (known.held_until or 0) > time.time()
        return queue if forced and not in_use else (State.SKIPPED, Reason.GOLDEN)
    if known and run_id and known.run_id == run_id and (known.state == State.QUEUED or known.trigger != LIVE):
        return State.SKIPPED, Reason.IN_ANOTHER_RUN  # it is in this one, and counted there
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
