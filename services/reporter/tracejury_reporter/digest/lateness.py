"""Dislikes that came after their own day's digest. Each is carried by exactly one later digest."""

from datetime import date, timedelta

import sqlalchemy as sa

from tracejury.db.database import upsert
from tracejury.db.tables.digests import digest_dislikes, digests
from tracejury_reporter.digest.model import Digest
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.thumbs import CURRENT, thumbs_between

OLDEST_ANSWER = timedelta(days=90)


def late_for(connection: sa.Connection, scope: Scope, day: date) -> sa.ColumnElement[bool]:
    """Selects the thumbs on earlier answers that belong in the digest of `day`."""
    eve = day - timedelta(days=1)
    earlier = thumbs_between(scope.experiment.id, day - OLDEST_ANSWER, eve)
    carried = sa.exists().where(
        digest_dislikes.c.trace_id == CURRENT.c.trace_id, digest_dislikes.c.user == CURRENT.c.user
    )
    carried_here = carried.where(digest_dislikes.c.digest_day == day)
    issued = connection.execute(
        sa.select(digests.c.day, digests.c.final, digests.c.issued_at).where(
            digests.c.experiment_id == scope.experiment.id, digests.c.day.between(day - OLDEST_ANSWER, day)
        )
    ).all()
    if any(row.day == day and row.final for row in issued):
        return earlier & carried_here
    # Where a day's digest was never issued, its deadline stands in. So a team that only reads `report`
    # sees each late dislike once too, and the first digest does not bring up all history.
    since = min([scope.deadline(eve), *(row.issued_at for row in issued if row.day == eve)])
    by_the_clock = (CURRENT.c.given_at >= since) & (CURRENT.c.given_at < scope.deadline(day))
    had_its_digest = CURRENT.c.day.in_({row.day for row in issued})
    return earlier & (carried_here | (~carried & (had_its_digest | by_the_clock)))


def note_carried(connection: sa.Connection, digest: Digest) -> None:
    rows = [
        {"trace_id": each.trace_id, "user": each.user, "digest_day": digest.date} for each in digest.dislikes
    ]
    if rows:
        connection.execute(upsert(connection, digest_dislikes).on_conflict_do_nothing(), rows)
