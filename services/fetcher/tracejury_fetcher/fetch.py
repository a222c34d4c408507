"""Lists a day, and queues what needs scoring under one new run."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tracejury.days import bounds_ms, today
from tracejury.db.database import upsert
from tracejury.db.queries import experiments, metrics, queueing, verdicts
from tracejury.db.queries.accounting import Accounting, production_on
from tracejury.db.queries.runs import Run, add_run
from tracejury.db.states import Reason, Redo, State, Traffic
from tracejury.db.tables.feedback import rated_answers
from tracejury.db.tables.scoring import fetches, traces
from tracejury.messaging import work
from tracejury.messaging.events import DayUpdated, TraceQueued, VerdictsStored
from tracejury.messaging.work import Priority
from tracejury.service.runtime import Runtime
from tracejury.service.setups import order_under
from tracejury.tracking.trace import GOLDEN_TAG, RECHECK_SECONDS, REVIEW_TAG, TraceInfo
from tracejury_fetcher.deleted import erase_deleted
from tracejury_fetcher.filing import refile, rename_namesakes
from tracejury_fetcher.selection import Choice, FetchOrder, choose


@dataclass(frozen=True)
class Fetched:
    day: date
    run_id: str | None
    queued: int
    left_out: Accounting


class Fetcher:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self.db, self.store = runtime, runtime.db, runtime.store
        self._settings, self._experiments = runtime.settings, runtime.experiments

    def listing(self, order: FetchOrder) -> list[TraceInfo]:
        """The whole day, newest first. No tag is in the filter: golden and reviewed traces count too."""
        listed = self.store.infos_between(order.experiment.id, *bounds_ms(order.day, self._zone(order)))
        # By id, because a trace's start can move while we page.
        infos = {info.id: _slim(info) for info in listed}
        return sorted(infos.values(), key=lambda info: -info.started_ms)

    def fetch(self, order: FetchOrder) -> Fetched:
        listed_at, infos = time.time(), self.listing(order)
        rename_namesakes(self.db, self.store, order.experiment)
        if order.day < today(self._zone(order)) - timedelta(days=1):
            order = replace(order, priority=Priority.BACKFILL)
        run, fetched = None, None
        while fetched is None:
            with self.db.write() as connection:
                experiments.remember(connection, order.experiment)
                refile(connection, order.experiment.id, order.day, self._zone(order))
                choices = choose(connection, order, infos)
                if run or not any(choice.state == State.QUEUED for choice in choices):
                    self._note_fetch(connection, order, listed_at)
                    fetched = _record(connection, order, choices, run)
            if fetched is None:
                # Between transactions, so that no lock waits on MLflow. Then the choice is made again.
                run = self._start_run(order)
        if run and not fetched.run_id:
            self.store.delete_run(run.id)  # another fetch took everything meanwhile
        erase_deleted(self._runtime, order.experiment.id, order.day, {info.id for info in infos})
        return fetched

    def sweep(self, order: FetchOrder, days: int) -> list[Fetched]:
        """Looks for late and unfinished traces in the days before. It never replaces a verdict."""
        earlier = (order.day - timedelta(days=back) for back in range(1, days + 1))
        return [self.fetch(replace(order, day=day, redo=Redo.MISSING, kind="sweep")) for day in earlier]

    def _zone(self, order: FetchOrder) -> ZoneInfo:
        return self._settings.for_experiment(order.experiment.name).zone

    def _start_run(self, order: FetchOrder) -> Run:
        name = f"operational-{order.kind}-{order.day:%m%d}-{datetime.now(self._zone(order)):%H%M%S}"
        tags = {"run_kind": order.kind, "trigger": order.trigger, "date": str(order.day)}
        return Run(
            id=self.store.start_run(order.experiment.id, name, tags),
            experiment_id=order.experiment.id,
            day=order.day,
            name=name,
            traffic=Traffic.PRODUCTION,
            kind=order.kind,
            trigger=order.trigger,
            redo=order.redo,
            rules=order.rules,
            priority=order.priority,
            setup_id=order.setup.id,
        )

    def _note_fetch(self, connection: sa.Connection, order: FetchOrder, listed_at: float) -> None:
        whole = order.limit is None and listed_at * 1000 >= bounds_ms(order.day, self._zone(order))[1]
        insert = upsert(connection, fetches).values(
            experiment_id=order.experiment.id,
            day=order.day,
            fetched_at=listed_at,
            complete_at=listed_at if whole else None,
        )
        first_complete = sa.func.coalesce(fetches.c.complete_at, insert.excluded.complete_at)
        connection.execute(
            insert.on_conflict_do_update(
                index_elements=["experiment_id", "day"],
                set_={"fetched_at": listed_at, "complete_at": first_complete},
            )
        )
        self._experiments.note_fetch(connection, order.experiment)
        work.add(connection, [DayUpdated(day=order.day, experiment_id=order.experiment.id)], Priority.URGENT)


def left_out(choices: Sequence[Choice]) -> Accounting:
    accounting = Accounting()
    for choice in choices:
        if choice.state != State.QUEUED:
            accounting.add(choice.state, choice.reason)
    return accounting


def _record(connection: sa.Connection, order: FetchOrder, choices: list[Choice], run: Run | None) -> Fetched:
    if not any(choice.state == State.QUEUED for choice in choices):
        run = None
    # With a run, unfinished traces join it, so that always-on replicas come back to them by themselves.
    joining = (State.QUEUED, State.PENDING) if run else ()
    members = [choice for choice in choices if choice.state in joining]
    others = left_out([choice for choice in choices if choice.state not in joining])
    if run:
        order_under(connection, order.setup)
        add_run(connection, run, len(members), others, held=order.waited_for)
    _note_listed(connection, order, choices)
    if run:
        _enlist(connection, run, members)
    if order.redo == Redo.ALL:
        _retract_unwanted(connection, order, {choice.info.id for choice in members})
    return Fetched(order.day, run.id if run else None, len(members), others)


def _note_listed(connection: sa.Connection, order: FetchOrder, choices: list[Choice]) -> None:
    """Adds new traces. Of known ones, only those that no replica has read take the fetch's word."""
    changed = [
        (info, state, reason)
        for info, known, _, state, reason in choices
        if known is None or (known.run_id is None and (known.state, known.reason) != (state, reason))
    ]
    queueing.add_traces(connection, order.experiment.id, order.day, changed)
    for info, known, _, state, reason in choices:
        if known and (known.day, known.started_ms) != (order.day, info.started_ms):
            moved = {"day": order.day, "started_ms": info.started_ms}
            connection.execute(traces.update().where(traces.c.id == info.id).values(moved))
        if known and reason == Reason.GOLDEN and known.traffic == Traffic.PRODUCTION:
            queueing.mark_golden(connection, info.id, order.day)
        if known and state == State.QUEUED and known.traffic == Traffic.GOLDEN:
            _return_to_production(connection, info.id)


def _return_to_production(connection: sa.Connection, trace_id: str) -> None:
    """A user's trace was taken for golden traffic: what was said of it as such no longer counts."""
    connection.execute(traces.update().where(traces.c.id == trace_id).values(traffic=Traffic.PRODUCTION))
    connection.execute(
        rated_answers.update().where(rated_answers.c.trace_id == trace_id).values(golden=False)
    )
    verdicts.retract(connection, trace_id)
    metrics.discard(connection, trace_id)


def _enlist(connection: sa.Connection, run: Run, members: list[Choice]) -> None:
    # Work rows before trace rows, in the order in which a replica locks them.
    queued = [choice.info.id for choice in members if choice.state == State.QUEUED]
    work.add(connection, [TraceQueued(day=run.day, trace_id=each) for each in queued], run.priority)
    connection.execute(
        traces.update().where(traces.c.id == sa.bindparam("trace_id")).values(run_id=run.id, detail=None),
        [
            {
                "trace_id": each.info.id,
                "state": each.state,
                "reason": each.reason,
                "retry_at": None if each.state == State.QUEUED else time.time() + RECHECK_SECONDS,
                "ordered_by": each.earlier_order(run.redo),
            }
            for each in members
        ],
    )


def _retract_unwanted(connection: sa.Connection, order: FetchOrder, members: set[str]) -> None:
    """Retracts the verdicts of scorers that are removed, switched off, or no longer sample the trace.

    Without a limit this includes traces that cannot be scored again, such as those deleted in MLflow.
    """
    changed = []
    for trace_id, stamps in verdicts.stamps(
        connection, production_on(order.experiment.id, order.day)
    ).items():
        unwanted = list(stamps.keys() - order.versions(trace_id))
        if unwanted and (order.limit is None or trace_id in members):
            verdicts.retract(connection, trace_id, unwanted)
            changed.append(VerdictsStored(day=order.day, trace_id=trace_id))
    work.add(connection, changed, order.priority)


def _slim(info: TraceInfo) -> TraceInfo:
    """Drops what a fetch has no use for: a large day's assessments would fill the memory."""
    tags = {name: "" for name in (GOLDEN_TAG, REVIEW_TAG) if name in info.tags}
    metadata = {name: value for name, value in info.metadata.items() if name.endswith("sizeBytes")}
    return replace(info, tags=tags, metadata=metadata, assessments=())
