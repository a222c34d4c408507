"""The thumbs that count. Every figure about feedback comes from here."""

from datetime import date

import sqlalchemy as sa

from tracejury.db.states import Traffic
from tracejury.db.tables.feedback import rated_answers, thumbs
from tracejury.db.tables.scoring import traces, turns

# One row per trace and user: the latest thumb, if it is matched and not withdrawn. `day` is the answer's.
# `question` is null until the trace is scored, and `suggested` until the reason is gone.
# Filter by experiment_id and day, which are indexed.
CURRENT = (
    sa.select(
        thumbs.c.trace_id,
        rated_answers.c.experiment_id,
        rated_answers.c.day,
        thumbs.c.user,
        thumbs.c.liked,
        thumbs.c.reason,
        thumbs.c.given_at,
        thumbs.c.recorded_at,
        thumbs.c.category.label("suggested"),
        turns.c.question,
        sa.or_(rated_answers.c.golden, traces.c.traffic.is_not_distinct_from(Traffic.GOLDEN)).label("golden"),
    )
    .select_from(
        rated_answers.join(thumbs)
        .outerjoin(traces, traces.c.id == thumbs.c.trace_id)
        .outerjoin(turns, turns.c.trace_id == thumbs.c.trace_id)
    )
    .subquery("current_thumbs")
)


def thumbs_between(experiment_id: str, first: date, last: date) -> sa.ColumnElement[bool]:
    """Selects thumbs on the real answers of those days, whenever they were given."""
    return (CURRENT.c.experiment_id == experiment_id) & CURRENT.c.day.between(first, last) & ~CURRENT.c.golden


def ratings_on(connection: sa.Connection, experiment_id: str, day: date) -> int:
    """How many numbers on a rating scale the day's answers got that no setting maps to thumbs."""
    total = sa.select(sa.func.sum(rated_answers.c.ratings))
    return connection.scalar(total.filter_by(experiment_id=experiment_id, day=day, golden=False)) or 0
