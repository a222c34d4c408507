"""Lists a day newest first, and queues what needs scoring page by page, under one run."""

import time
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tracejury.days import bounds_ms, today
from tracejury.db.queries import experiments, verdicts
from tracejury.db.queries.accounting import Accounting
from tracejury.db.queries.runs import hold
from tracejury.db.queries.verdicts import Stamp
from tracejury.db.states import Redo, State
from tracejury.db.tables.scoring import runs, traces
from tracejury.messaging import work
from tracejury.messaging.events import VerdictsStored
from tracejury.messaging.work import Priority
from tracejury.service.runtime import Runtime
from tracejury.tracking.trace import RECHECK_SECONDS, TraceInfo
from tracejury_fetcher import deleted, listing, recording
from tracejury_fetcher.filing import file_experiment, refile_strays
from tracejury_fetcher.listing import Listing
from tracejury_fetcher.remirroring import remirror
from tracejury_fetcher.retagging import retag
from tracejury_fetcher.selection import AT_ONCE, FetchOrder, choose, pages

_RUNNING_KEPT = 1000


@dataclass(frozen=True)
class Fetched:
    day: date
    run_id: str | None
    queued: int
    left_out: Accounting
    is_done: bool = True  # else these are the counts so far


class Fetcher:
    def __init__(self, runtime: Runtime, page: int = AT_ONCE) -> None:
        self._runtime, self._db, self._page = runtime, runtime.db, page

    def listed(
        self, order: FetchOrder, until_ms: int | None = None
    ) -> Iterator[tuple[list[TraceInfo], bool]]:
        """The day's pages. No tag is in the filter: golden and reviewed traces count too."""
        start_ms, end_ms = bounds_ms(order.day, self._zone(order))
        until_ms = end_ms if until_ms is None else min(until_ms, end_ms)
        found = self._runtime.store.infos_between(order.experiment.id, start_ms, until_ms, newest_first=True)
        return pages(found, self._page)

    def fetch(self, order: FetchOrder) -> Fetched:
        return deque(self.steps(order), maxlen=1)[0]

    def steps(self, order: FetchOrder) -> Iterator[Fetched]:
        """Yields after each page. Wherever it stops, the next fetch of the day goes on."""
        asked_at, zone = time.time(), self._zone(order)
        if order.day < today(zone) - timedelta(days=1):
            order = replace(order, priority=Priority.BACKFILL)
        file_experiment(self._runtime, order.experiment)
        refile_strays(self._db, order.experiment.id, order.day, zone)
        at: Listing | None = None
        while at is None:
            with self._db.write() as connection:
                experiments.remember(connection, order.experiment)
                at = listing.join(connection, order, bounds_ms(order.day, zone)[1], asked_at)
            joined = replace(order, redo=Redo(at.redo))  # an interrupted --force is finished
            for page, is_last in self.listed(order, at.reached_ms + 1):
                self._look_for_missing(joined, at, page, is_last)
                retag(self._db, self._runtime.masker, page)
                remirror(self._db, order, page)
                at = recording.commit(self._runtime, joined, partial(self._record, joined, at, page, is_last))
                if at is None:
                    break
                yield Fetched(order.day, at.run_id, at.queued, Accounting.from_json(at.left_out), is_last)

    def _zone(self, order: FetchOrder) -> ZoneInfo:
        return self._runtime.settings.for_experiment(order.experiment.name).zone

    def _look_for_missing(self, order: FetchOrder, at: Listing, page: list[TraceInfo], is_last: bool) -> None:
        """Deals with the stored traces that the page should have had. MLflow may have deleted them."""
        runtime, experiment_id = self._runtime, order.experiment.id
        # The next page may have more of this one's last millisecond.
        period = (0 if is_last else min(info.started_ms for info in page) + 1, at.reached_ms)
        listed = {*at.seen, *(info.id for info in page)}
        for ids in deleted.unlisted(self._db, experiment_id, order.day, period, listed):
            deleted.erase_deleted(runtime, experiment_id, ids)
            if order.redo == Redo.ALL and order.limit is None:  # though they cannot be scored again
                with self._db.write() as connection:
                    _retract_unwanted(connection, order, verdicts.stamps(connection, traces.c.id.in_(ids)))
        if is_last:
            deleted.erase_only_rated(runtime, experiment_id, order.day, listed)

    def _record(
        self,
        order: FetchOrder,
        before: Listing,
        page: list[TraceInfo],
        is_last: bool,
        connection: sa.Connection,
        new_run: recording.NewRun,
    ) -> Listing | None:
        if (at := listing.reread(connection, before)) is None:
            return None
        seen, end_ms = set(at.seen), bounds_ms(order.day, self._zone(order))[1]
        infos = [info for info in page if info.started_ms <= at.reached_ms and info.id not in seen]
        run_id = at.run_id or listing.continue_live_run(connection, order, at.started_at * 1000 >= end_ms)
        choices = choose(connection, order, infos, at.queued, run_id)
        left_out, queued = Accounting.from_json(at.left_out), sum(c.state == State.QUEUED for c in choices)
        if queued and run_id is None:
            run_id = new_run()
            left_out.pending -= _enlist_running(connection, run_id, at.seen)
        # With a run, unfinished traces join it, so that always-on replicas come back to them by themselves.
        joining = (State.QUEUED, State.PENDING) if run_id else ()
        members = [choice for choice in choices if choice.state in joining]
        for choice in choices:
            if choice.state not in joining and not choice.is_in(run_id):
                left_out.add(choice.state, choice.reason)
        recording.note_listed(connection, order, choices)
        if run_id:
            recording.enlist(connection, order, run_id, members)
            connection.execute(runs.update().where(runs.c.id == run_id).values(left_out=left_out.as_json()))
            if order.waited_for:
                hold(connection, [run_id])
        if order.redo == Redo.ALL:
            redone = choices if order.limit is None else members
            _retract_unwanted(connection, order, {choice.info.id: choice.stamps for choice in redone})

        reached_ms = min((info.started_ms for info in infos), default=at.reached_ms)
        # A trace that still runs comes again if its root arrives, because it then starts earlier.
        running_ids = [c.info.id for c in choices if c.state == State.PENDING and not run_id]
        earlier = at.seen if reached_ms == at.reached_ms else _still_running(connection, at.seen)
        kept = [*earlier, *running_ids, *(info.id for info in infos if info.started_ms == reached_ms)]
        progress = {"run_id": run_id, "queued": at.queued + queued, "left_out": left_out.as_json()}
        at = listing.move(connection, at, reached_ms=reached_ms, seen=list(dict.fromkeys(kept)), **progress)
        if is_last:
            listing.end(connection, order, at, end_ms)
        return at


def _unclaimed(ids: list[str]) -> sa.ColumnElement[bool]:
    running = (traces.c.state == State.PENDING) & traces.c.run_id.is_(None)
    return traces.c.id.in_(ids[:_RUNNING_KEPT]) & running


def _still_running(connection: sa.Connection, ids: list[str]) -> list[str]:
    return list(connection.scalars(sa.select(traces.c.id).where(_unclaimed(ids))))


def _enlist_running(connection: sa.Connection, run_id: str, ids: list[str]) -> int:
    """Adds the unfinished traces of the pages before there was a run. Returns how many."""
    joining = {"run_id": run_id, "retry_at": time.time() + RECHECK_SECONDS}
    count = connection.execute(traces.update().where(_unclaimed(ids)).values(joining)).rowcount
    connection.execute(runs.update().where(runs.c.id == run_id).values(queued=count))
    return count


def _retract_unwanted(
    connection: sa.Connection, order: FetchOrder, stamps: Mapping[str, Mapping[str, Stamp]]
) -> None:
    """Retracts the verdicts of scorers that are removed, switched off, or no longer sample the trace."""
    changed = []
    for trace_id, stored in stamps.items():
        unwanted = list(stored.keys() - order.versions(trace_id))
        if unwanted and verdicts.retract(connection, trace_id, unwanted):
            changed.append(VerdictsStored(day=order.day, trace_id=trace_id))
    work.add(connection, changed, order.priority)
