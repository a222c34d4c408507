"""Thumbs put straight into the record, for tests of what reads them."""

import time

from tracejury.db.database import upsert
from tracejury.db.tables.feedback import rated_answers, thumbs


def add_thumb(
    connection,
    experiment_id,
    day,
    trace_id,
    liked,
    user="user-1",
    reason=None,
    given_at=None,
    recorded_at=None,
    golden=False,
):
    """Replaces the user's earlier thumb; `liked=None` withdraws it. The trace need not be in `traces`."""
    now = time.time()
    answer = {"experiment_id": experiment_id, "day": day, "golden": golden, "read_at": now}
    connection.execute(
        upsert(connection, rated_answers).values(trace_id=trace_id, **answer).on_conflict_do_nothing()
    )
    connection.execute(thumbs.delete().where(thumbs.c.trace_id == trace_id, thumbs.c.user == user))
    if liked is not None:
        times = {"given_at": given_at or now, "recorded_at": recorded_at or given_at or now}
        connection.execute(
            thumbs.insert().values(trace_id=trace_id, user=user, liked=liked, reason=reason, **times)
        )
