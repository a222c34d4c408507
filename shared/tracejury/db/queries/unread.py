"""Whether most of a day's traces were skipped because no turn could be read from them."""

from collections import Counter

import sqlalchemy as sa

from tracejury.db.queries.crashes import CRASHED
from tracejury.db.states import Reason, State
from tracejury.db.tables.scoring import traces
from tracejury.formats.unread import Unread, mostly_unread

_UNREAD = ("no_answer", "not_a_conversation", "no_spans", Reason.NEVER_FINISHED)


def unread_among(connection: sa.Connection, which: sa.ColumnElement[bool]) -> Unread | None:
    """Crashes have a rate of their own, and traces that were never opened count on neither side."""
    is_unread = (traces.c.state == State.SKIPPED) & traces.c.reason.in_(_UNREAD)
    opened = (
        sa.select(sa.func.count())
        .select_from(traces)
        .where(which, is_unread | (traces.c.state != State.SKIPPED))
    )
    causes = sa.select(traces.c.reason, traces.c.detail, sa.func.count()).where(which, is_unread, ~CRASHED)
    details: Counter[str] = Counter()
    groups = (traces.c.reason, traces.c.detail)
    for reason, detail, count in connection.execute(causes.group_by(*groups).order_by(*groups)):
        details[detail or reason] += count
    return mostly_unread(details, connection.scalar(opened) or 0)
