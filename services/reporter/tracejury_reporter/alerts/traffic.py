"""Whether traces have stopped coming. It goes by what the live fetcher lists, not by what is scored."""

from dataclasses import dataclass
from functools import partial

import sqlalchemy as sa

from tracejury.days import day_of, days_between
from tracejury.db.states import Traffic
from tracejury.db.tables.scoring import cursors, traces
from tracejury_reporter.alerts.incidents import Signal
from tracejury_reporter.alerts.silence import ENOUGH, missing_traces
from tracejury_reporter.alerts.stream import Kind, Subject
from tracejury_reporter.alerts.watch import Watch
from tracejury_reporter.digest.scope import Scope

_POLL_GAP_SECONDS = 120
_LONGEST_TRACE_SECONDS = 3_600
_BACK = 3  # traces that end a silence


@dataclass
class Listening:
    polled_at: float = 0
    # Since when listings have succeeded without a break. While MLflow was down, the agent could log nothing.
    since: float = 0
    told_ms: int = 0  # the last trace before the last silence that was told of

    def look(self, connection: sa.Connection, scope: Scope, watch: Watch, now: float) -> None:
        cursor = connection.execute(cursors.select().filter_by(experiment_id=scope.experiment.id)).one()
        if cursor.polled_at - self.polled_at > _POLL_GAP_SECONDS:
            self.since = cursor.polled_at
        self.polled_at, count = cursor.polled_at, partial(_count, connection, scope)
        if silences := watch.signals(Kind.SILENCE):
            if count((self.told_ms + 1) / 1000, now) >= _BACK:
                silences[0].end(now)
            return
        listed = sa.select(traces.c.started_ms, traces.c.first_seen_at).where(_production(scope)).limit(1)
        last = connection.execute(listed.order_by(traces.c.day.desc(), traces.c.started_ms.desc())).first()
        if last is None or last.started_ms == self.told_ms or now - cursor.polled_at > _POLL_GAP_SECONDS:
            return
        first_at = connection.execute(listed.order_by(traces.c.day, traces.c.started_ms)).one()[0] / 1000
        # MLflow may show a trace only once it has ended.
        heard_at = max(
            last.started_ms / 1000, min(last.first_seen_at, last.started_ms / 1000 + _LONGEST_TRACE_SECONDS)
        )
        until = min(cursor.listed_until_ms / 1000, cursor.polled_at)
        if usual := missing_traces(max(heard_at, self.since), until, first_at, scope.settings.zone, count):
            self.told_ms = last.started_ms
            watch.report(Signal(Subject(Kind.SILENCE), last.started_ms / 1000, heard_at, usual=usual), now)


def _production(scope: Scope) -> sa.ColumnElement[bool]:
    return (traces.c.experiment_id == scope.experiment.id) & (traces.c.traffic == Traffic.PRODUCTION)


def _count(connection: sa.Connection, scope: Scope, start: float, end: float) -> int:
    first, last = int(start * 1000), int(end * 1000)
    days = days_between(*(day_of(each, scope.settings.zone) for each in (first, last)))
    found = sa.select(traces.c.started_ms).where(
        _production(scope), traces.c.day.in_(days), traces.c.started_ms.between(first, last)
    )
    return connection.scalar(sa.select(sa.func.count()).select_from(found.limit(ENOUGH).subquery())) or 0
