"""Dislikes that came after their own day's digest. Each is carried by exactly one later digest."""

from datetime import date, timedelta

import sqlalchemy as sa

from tracejury.days import LATE_DAYS
from tracejury.db.database import upsert
from tracejury.db.tables.digests import digest_dislikes, digests
from tracejury_reporter.digest.model import Digest
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.thumbs import CURRENT, thumbs_between

_DAY = timedelta(days=1)


def late_for(connection: sa.Connection, scope: Scope, day: date, issuing: bool) -> sa.ColumnElement[bool]:
    """Selects the thumbs on earlier answers that belong in the digest of `day`.

    One that no issued digest has belongs to the next. If that is skipped, the one that is issued takes it.
    """
    first = day - timedelta(days=LATE_DAYS)
    earlier = thumbs_between(scope.experiment.id, first, day - _DAY)
    carried = sa.exists().where(
        digest_dislikes.c.trace_id == CURRENT.c.trace_id, digest_dislikes.c.user == CURRENT.c.user
    )
    carried_here = carried.where(digest_dislikes.c.digest_day == day)
    issued = connection.execute(
        sa.select(digests.c.day, digests.c.final, digests.c.issued_at)
        .where(digests.c.experiment_id == scope.experiment.id, digests.c.day >= first)
        .order_by(digests.c.day, digests.c.issued_at)
    ).all()
    if any(row.day == day and row.final for row in issued):
        return earlier & carried_here

    def by_the_clock(of: date) -> sa.ColumnElement[bool]:
        given = (CURRENT.c.given_at >= scope.deadline(of - _DAY)) & (CURRENT.c.given_at < scope.deadline(of))
        return given & (CURRENT.c.day < of)

    # Where a day's digest was never issued, its deadline stands in. So a team that only reads `report`
    # sees each late dislike once too, and the first digest does not bring up all history.
    days = {row.day for row in issued}
    missed = sa.or_(CURRENT.c.day.in_(days), *(by_the_clock(each) for each in days))
    belongs = ~missed & by_the_clock(day)
    if issued and issuing and day >= issued[-1].day:
        belongs |= missed
    elif issued and day > (last := issued[-1]).day:
        # Once the next digest is overdue, the team may have stopped sending, and the clock decides again.
        overdue = max(last.issued_at + _DAY.total_seconds(), scope.deadline(last.day + _DAY))
        counted_at = CURRENT.c.recorded_at
        that_day = (counted_at >= max(overdue, scope.deadline(day - _DAY))) & (
            counted_at < scope.deadline(day)
        )
        belongs |= missed & (counted_at < overdue if day == last.day + _DAY else that_day)
    return earlier & (carried_here | (~carried & belongs))


def note_carried(connection: sa.Connection, digest: Digest) -> None:
    rows = [
        {"trace_id": each.trace_id, "user": each.user, "digest_day": digest.date} for each in digest.dislikes
    ]
    if rows:
        connection.execute(upsert(connection, digest_dislikes).on_conflict_do_nothing(), rows)
