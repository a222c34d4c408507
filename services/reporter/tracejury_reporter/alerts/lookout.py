"""One look at what has arrived. The counts, the alerts and their messages are committed together."""

import time
from dataclasses import dataclass, field

import sqlalchemy as sa
from pydantic import TypeAdapter

from tracejury.days import day_of
from tracejury.db.database import Database, upsert
from tracejury.db.tables.alerts import alert_watches, alerts, arrivals
from tracejury.db.tables.problems import problem_answers, problems
from tracejury.db.tables.scoring import cursors
from tracejury.messaging import work
from tracejury.messaging.events import AlertChanged, AlertSignal
from tracejury.service.runtime import Runtime
from tracejury_reporter.alerts.answers import read_answers
from tracejury_reporter.alerts.incidents import Incident, Signal
from tracejury_reporter.alerts.regressions import Regressions
from tracejury_reporter.alerts.traffic import Listening
from tracejury_reporter.alerts.watch import FILING_SECONDS, Watch
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.listing import HEAD
from tracejury_reporter.problems.model import State

BATCH = 500


@dataclass
class _Memory:
    watch: Watch = field(default_factory=Watch)
    regressions: Regressions = field(default_factory=Regressions)
    listening: Listening = field(default_factory=Listening)


_MEMORY = TypeAdapter(_Memory)


def look_at_live_experiments(runtime: Runtime) -> None:
    with runtime.db.read() as connection:
        live = set(connection.scalars(sa.select(cursors.c.experiment_id)))
    ours = live and live & runtime.experiments.ours()
    for experiment in runtime.experiments.known() if ours else ():
        while experiment.id in ours and look(runtime.db, Scope(experiment, runtime.settings, runtime.masker)):
            pass


def look(db: Database, scope: Scope, now: float | None = None) -> bool:
    """True if more is waiting. Any number of reporters may look at once: the first to commit counts."""
    now, place = now or time.time(), {"experiment_id": scope.experiment.id}
    waiting = sa.select(arrivals.c.trace_id, arrivals.c.arrived_at).filter_by(**place)
    waiting = waiting.order_by(arrivals.c.arrived_at).limit(BATCH)
    with db.read() as connection:
        stored = connection.execute(alert_watches.select().filter_by(**place)).first()
        memory = _MEMORY.validate_python(stored.state) if stored else _Memory()
        watch = memory.watch
        new = dict(connection.execute(waiting.filter_by(counted=False)).all())
        due = waiting.filter_by(counted=True).where(arrivals.c.arrived_at <= now - FILING_SECONDS)
        filed = dict(connection.execute(due).all())
        for arrived, see in ((new, watch.see), (filed, watch.see_again)):
            for answer in read_answers(connection, arrived, now) if arrived else ():
                see(answer)
        is_behind, ready = BATCH in (len(new), len(filed)), []
        if len(new) < BATCH:  # else the clock is ahead of what has been counted
            memory.regressions.look(connection, scope.experiment.id, watch, now)
            memory.listening.look(connection, scope, watch, now)
            ready = [each for each in watch.settle(now) if each.alert_id or not _is_ignored(connection, each)]
    state = _MEMORY.dump_python(memory, mode="json")
    if stored and stored.state == state and not (new or filed or ready):
        return False

    with db.write() as connection:
        if not stored:
            first = upsert(connection, alert_watches).values(**place, revision=0, state={})
            connection.execute(first.on_conflict_do_nothing())
        mine, revision = alert_watches.update().filter_by(**place), stored.revision if stored else 0
        if not connection.execute(mine.filter_by(revision=revision).values(revision=revision + 1)).rowcount:
            return False
        connection.execute(arrivals.update().where(arrivals.c.trace_id.in_(new)).values(counted=True))
        connection.execute(arrivals.delete().where(arrivals.c.trace_id.in_(filed)))
        for incident in ready:
            _store(connection, scope, incident)
        connection.execute(mine.values(state=_MEMORY.dump_python(memory, mode="json") if ready else state))
    return is_behind


def _is_ignored(connection: sa.Connection, incident: Incident) -> bool:
    """By its latest failures that are filed. It is asked at every look, since another cause may take over."""
    lead, head = incident.signals[0], problems.alias()
    ids = lead.latest + [each.trace_id for each in lead.first if incident.ignored is None]
    query = sa.select(problem_answers.c.trace_id, head.c.status).outerjoin_from(problem_answers, problems)
    query = query.outerjoin(head, head.c.id == HEAD).where(problem_answers.c.trace_id.in_(ids))
    if rows := connection.execute(query).all():
        ignored = {trace_id for trace_id, status in rows if status == State.IGNORED}
        incident.ignored = 2 * len(ignored) > len({trace_id for trace_id, _ in rows})
    return bool(incident.ignored)


def _store(connection: sa.Connection, scope: Scope, incident: Incident) -> None:
    is_news = incident.closed_at or not incident.alert_id
    row = {
        "signals": [_published(each).model_dump(mode="json") for each in incident.signals],
        "closed_at": incident.closed_at,
        "state": incident.outcome if incident.closed_at else "open",
    }
    if incident.alert_id:
        connection.execute(alerts.update().filter_by(id=incident.alert_id).values(row))
    else:
        new = alerts.insert().values(**row, experiment_id=scope.experiment.id, opened_at=incident.opened_at)
        new = new.values(published=0, posted=0 if scope.settings.slack_webhook_url else None)
        incident.alert_id = connection.execute(new.returning(alerts.c.id)).scalar_one()
    if is_news:
        day = day_of(int(incident.opened_at * 1000), scope.settings.zone)
        work.add(
            connection, [AlertChanged(day=day, experiment_id=scope.experiment.id, alert_id=incident.alert_id)]
        )


def _published(signal: Signal) -> AlertSignal:
    kind, name, _, problem_id = signal.subject
    facts = {each: getattr(signal, each) for each in ("began_at", "ended_at", "total", "failed", "usual")}
    return AlertSignal(
        kind=kind.value, name=name, problem_id=problem_id, trace_ids=signal.latest[::-1], **facts
    )
