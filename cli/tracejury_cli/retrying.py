"""Queues failed and pending traces again, and sees them through."""

from datetime import date

import sqlalchemy as sa

from tracejury.db.queries import experiments
from tracejury.db.queries.accounting import on_day
from tracejury.db.queries.queueing import requeue
from tracejury.db.states import State
from tracejury.db.tables.scoring import traces
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury_cli.waiting import work_off
from tracejury_reporter.summary import Summary, day_summary


async def retry_traces(runtime: Runtime, day: date | None) -> tuple[int, list[Summary]]:
    db = runtime.db
    await in_thread(runtime.store.probe)
    counts, run_ids = await db.writing(_requeue, runtime.settings.experiment, day)
    await work_off(runtime, sa.or_(sa.false(), *(on_day(*each) for each in counts)), run_ids)
    known = {each.id: each for each in await db.reading(experiments.known)}
    return sum(counts.values()), [await db.reading(day_summary, known[of], day) for of, day in sorted(counts)]


def _requeue(
    connection: sa.Connection, experiment: str | None, day: date | None
) -> tuple[dict[tuple[str, date], int], set[str]]:
    which: sa.ColumnElement[bool] = traces.c.state.in_([State.FAILED, State.PENDING, State.QUEUED])
    if experiment:
        which &= traces.c.experiment_id == experiments.find(connection, experiment).id
    if day:
        which &= traces.c.day == day
    groups = (traces.c.experiment_id, traces.c.day)
    counts = connection.execute(sa.select(*groups, sa.func.count()).where(which).group_by(*groups)).all()
    return {(of, day): count for of, day, count in counts}, requeue(
        connection, which & (traces.c.state != State.QUEUED)
    )
