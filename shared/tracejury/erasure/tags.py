"""Tags are counted, so those that describe many people outlive the retention period. The others do not."""

import sqlalchemy as sa

from tracejury.db.queries.tags import is_shared
from tracejury.db.tables.scoring import trace_tags, traces
from tracejury.db.tables.trends import day_answers
from tracejury.erasure import EXPIRED
from tracejury.erasure.rewriting import Clearing, Which


def clear_tags(connection: sa.Connection, which: Which, clearing: Clearing) -> int:
    """An erased trace loses all its tags, and an old one the values that few others share."""
    these = traces.c.id.in_(sa.select(trace_tags.c.trace_id).where(which))
    days = sa.select(traces.c.experiment_id, traces.c.day).where(these)
    # The roll-ups hold copies, and touching the traces outdates one that is being made.
    connection.execute(day_answers.delete().where(sa.tuple_(*day_answers.primary_key).in_(days)))
    connection.execute(traces.update().where(these).values(tags_known=clearing.marker == EXPIRED))
    if clearing.marker != EXPIRED:
        return connection.execute(trace_tags.delete().where(which)).rowcount
    cleared, pairs = 0, sa.select(trace_tags.c.name, trace_tags.c.value).where(which).distinct()
    for name, value in connection.execute(pairs).all():
        if not is_shared(connection, name, value):
            same = (trace_tags.c.name == name) & (trace_tags.c.value == value)
            cleared += connection.execute(
                trace_tags.update().where(which, same).values(value=EXPIRED)
            ).rowcount
    return cleared
