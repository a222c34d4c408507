"""Follows one experiment, and queues each trace under its day's live run soon after it ends."""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import sqlalchemy as sa
from prometheus_client import Counter, Gauge

from tracejury.days import day_of
from tracejury.db.states import LIVE, Reason, Redo, State, Traffic
from tracejury.db.tables.scoring import cursors, runs, traces
from tracejury.messaging.work import Priority
from tracejury.service.runtime import Runtime
from tracejury.tracking.trace import GOLDEN_TAG, IMPORTED_TAG, TraceInfo
from tracejury_fetcher import cursor, recording
from tracejury_fetcher.filing import file_experiment
from tracejury_fetcher.selection import FetchOrder, choose, pages, plain_order

LAG = Gauge("tracejury_live_lag_seconds", "How far the live listing is behind the clock.", ["experiment"])
QUEUED = Counter(
    "tracejury_live_traces",
    "Traces queued, by the delay in seconds of the search that found them.",
    ["experiment", "delay"],
)
_CATCHING_UP_MS = 3_600_000  # traces that ended this long ago let the newest go first
_REREAD_SECONDS = 60


@dataclass(frozen=True)
class Pace:
    poll_seconds: float = 2
    tag_seconds: float = 5  # for a harness to tag its golden traffic, before a scorer reads the trace
    clock: Callable[[], float] = time.time


class Follower:
    def __init__(self, runtime: Runtime, name: str, pace: Pace) -> None:
        self._runtime, self._db, self._name, self._pace = runtime, runtime.db, name, pace
        self._holder = uuid.uuid4().hex
        self._order: FetchOrder | None = None
        self._read_at = 0.0
        self._listed_until = pace.clock()
        # Worked out when it is scraped, so that it grows while a poll hangs or fails.
        LAG.labels(name).set_function(lambda: max(0, pace.clock() - self._listed_until))

    def poll(self) -> Iterator[int]:
        """Yields after each page how many traces it has queued."""
        order, clock = self._current_order(), self._pace.clock
        experiment_id, now = order.experiment.id, clock()
        zone = self._runtime.settings.for_experiment(order.experiment.name).zone
        with self._db.write() as connection:
            place = cursor.take(connection, experiment_id, self._holder, zone, now)
            listed_until = sa.select(cursors.c.listed_until_ms).filter_by(experiment_id=experiment_id)
            self._listed_until = connection.execute(listed_until).scalar_one() / 1000
        for search in place.searches(now) if place else ():
            priority = Priority.BACKFILL if now * 1000 - search.end_ms > _CATCHING_UP_MS else Priority.NORMAL
            found = self._runtime.store.infos_ended(
                experiment_id, search.start_ms, search.end_ms, search.started_since_ms
            )
            for page, is_last in pages(found):
                by_day: dict[date, list[TraceInfo]] = defaultdict(list)
                with self._db.read() as connection:
                    for info in _news(connection, page):
                        by_day[day_of(info.started_ms, zone)].append(info)
                queued = 0
                for day, infos in by_day.items():
                    of_day = replace(order, day=day, priority=priority)
                    queued += recording.commit(self._runtime, of_day, partial(self._record, of_day, infos))
                QUEUED.labels(self._name, search.delay).inc(queued)
                with self._db.write() as connection:
                    cursor.keep(connection, experiment_id, self._holder, clock())
                    if is_last:
                        cursor.advance(connection, experiment_id, search, clock())
                yield queued
            self._listed_until = max(self._listed_until, search.reaches_ms / 1000)

    def _current_order(self) -> FetchOrder:
        """Looked up again now and then, because a name can pass to a new experiment."""
        if self._order is None or time.monotonic() - self._read_at > _REREAD_SECONDS:
            order, _ = plain_order(self._runtime, self._name, date.min)
            if self._order is None or self._order.experiment != order.experiment:
                file_experiment(self._runtime, order.experiment)
            self._order = replace(order, redo=Redo.MISSING, kind=LIVE, trigger=LIVE)
            self._read_at = time.monotonic()
        return self._order

    def _record(
        self, order: FetchOrder, infos: list[TraceInfo], connection: sa.Connection, new_run: recording.NewRun
    ) -> int:
        choices = choose(connection, order, _news(connection, infos))  # again, now that others wait
        members = [choice for choice in choices if choice.state == State.QUEUED]
        run = recording.live_run(connection, order)
        run_id = run.id if run else new_run() if members else None
        recording.note_listed(connection, order, choices)
        if run_id and members:
            recording.enlist(connection, order, run_id, members, self._wait_for_tags(connection, order))
        if run and members:
            changes: dict[str, object] = {} if run.is_open else {"revision": runs.c.revision + 1}
            if run.setup_id not in order.setup.also:  # the settings were changed during the day
                changes["setup_id"] = order.setup.id
            if changes:
                connection.execute(runs.update().where(runs.c.id == run.id).values(changes))
        return len(members)

    def _wait_for_tags(self, connection: sa.Connection, order: FetchOrder) -> float:
        """Seconds. A golden run that is under way may take longer to recognise its agent's traces."""
        golden_run = sa.exists().where(
            runs.c.experiment_id == order.experiment.id,
            runs.c.traffic == Traffic.GOLDEN,
            runs.c.held_until > time.time(),
        )
        patience = self._runtime.settings.for_experiment(order.experiment.name).agent_trace_wait
        return self._pace.tag_seconds + (2 * patience if connection.scalar(sa.select(golden_run)) else 0)


def _news(connection: sa.Connection, infos: list[TraceInfo]) -> list[TraceInfo]:
    """Those that no run has taken yet, and those that have turned out to be golden traffic."""
    columns = traces.c["id", "traffic", "run_id", "reason"]
    rows = connection.execute(sa.select(*columns).where(traces.c.id.in_([info.id for info in infos])))
    known = {row.id: row for row in rows}

    def is_news(info: TraceInfo) -> bool:
        if (row := known.get(info.id)) is None:
            return IMPORTED_TAG not in info.tags  # its time is made up, so it is no news of the agent
        waits = row.run_id is None and row.reason in (Reason.IN_PROGRESS, Reason.OVER_LIMIT)
        return row.traffic == Traffic.PRODUCTION and (waits or GOLDEN_TAG in info.tags)

    return [info for info in infos if is_news(info)]
