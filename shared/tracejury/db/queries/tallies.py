"""Counting current verdicts."""

import sqlalchemy as sa

from tracejury.db.queries.accounting import in_run, production_on
from tracejury.db.states import Traffic
from tracejury.db.tables.scoring import runs, traces, verdicts
from tracejury.tally import Tally, combine
from tracejury.verdict import Kind


def tally(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[Tally]:
    """For the traces that `which` selects."""
    count, groups = sa.func.count, (verdicts.c.scorer, verdicts.c.kind, verdicts.c.status)
    sums = (count(), count(verdicts.c.judge_model), count(verdicts.c.value), sa.func.sum(verdicts.c.value))
    query = sa.select(*groups, *sums, verdicts.c.label).join(traces).where(which)
    return combine(connection.execute(query.group_by(*groups, verdicts.c.label)))


def tally_of_run(connection: sa.Connection, run_id: str) -> list[Tally]:
    """A run that fills in a judge's missing verdicts holds one side of its day, and so has no rate."""
    run = connection.execute(runs.select().where(runs.c.id == run_id)).one()
    own = {each.scorer: each for each in tally(connection, in_run(run_id))}
    if run.traffic == Traffic.PRODUCTION:
        judged = production_on(run.experiment_id, run.day) & (verdicts.c.kind == Kind.JUDGE)
        for day in tally(connection, judged):
            if day.has_two_sides and (part := own.get(day.scorer)):
                part.elsewhere = _wanting_a_verdict(day) - _wanting_a_verdict(part)
    return list(own.values())


def _wanting_a_verdict(counts: Tally) -> int:
    return counts.passed + counts.failed + counts.absent + counts.errored
