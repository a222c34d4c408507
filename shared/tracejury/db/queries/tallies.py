"""Counting current verdicts."""

import sqlalchemy as sa

from tracejury.db.tables.scoring import traces, verdicts
from tracejury.tally import Tally, combine


def tally(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[Tally]:
    """For the traces that `which` selects."""
    count, groups = sa.func.count, (verdicts.c.scorer, verdicts.c.kind, verdicts.c.status)
    sums = (count(), count(verdicts.c.judge_model), count(verdicts.c.value), sa.func.sum(verdicts.c.value))
    return combine(connection.execute(sa.select(*groups, *sums).join(traces).where(which).group_by(*groups)))
