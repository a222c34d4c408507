"""What changes a whole day does so in many short transactions, so that no other writer waits long."""

from dataclasses import replace

import sqlalchemy as sa

from tests.support.record import DAY, Record
from tests.support.runtime import rows, unconnected
from tracejury.db.tables.scoring import runs, traces, verdicts, work
from tracejury_scorer.retrying import requeue_unfinished
from tracejury_scorer.writeback.withholding import settle


def add_run(record):
    run = {"id": "run", "experiment_id": record.experiment.id, "day": DAY, "traffic": "production"}
    run |= dict.fromkeys(("name", "kind", "trigger", "redo"), "") | {"left_out": {}}
    run |= dict.fromkeys(("queued", "priority", "created_at", "revision", "summarised"), 0)
    record.write(lambda connection: connection.execute(runs.insert().values(run)))


def owed_at_each_commit(db):
    counts = set()
    owed = sa.select(sa.func.count()).select_from(work)
    sa.event.listen(db.engine, "commit", lambda connection: counts.add(connection.scalar(owed)))
    return counts


async def test_a_days_verdicts_are_released_a_few_at_a_time(db):
    add_run(record := Record(db))
    record.answers(450)
    record.write(lambda connection: connection.execute(verdicts.update().values(withheld=True)))
    owed = owed_at_each_commit(db)
    await settle(db, "run")
    assert owed == {0, 200, 400, 450}
    assert not any(row.withheld for row in rows(db, verdicts))


async def test_releasing_ends_though_more_of_the_day_keeps_being_scored(db):
    add_run(record := Record(db))
    first, *later = record.answers(5)

    def withhold(connection, trace_id):
        connection.execute(verdicts.update().filter_by(trace_id=trace_id).values(withheld=True))

    def score_another(connection, statement, *_):
        if later and getattr(statement, "table", None) is work:
            withhold(connection, later.pop())

    record.write(withhold, first)
    sa.event.listen(db.engine, "after_execute", score_another)
    await settle(db, "run")
    assert (len(later), rows(db, verdicts, verdicts.c.withheld, verdicts.c.trace_id == first)) == (3, [])


def test_a_days_traces_are_retried_a_few_at_a_time(db, store, experiment):
    add_run(record := Record(db, experiment))
    record.answers(450, row={"state": "pending", "run_id": "run"})
    owed = owed_at_each_commit(db)
    counts, run_ids = requeue_unfinished(
        replace(unconnected(db, experiment=experiment.name), store=store), None
    )
    assert (counts, run_ids, owed) == ({(experiment.id, DAY): 450}, {"run"}, {0, 200, 400, 450})
    assert {row.state for row in rows(db, traces)} == {"queued"}
