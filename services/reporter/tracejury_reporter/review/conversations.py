"""What a user had asked before a follow-up question."""

from typing import Any

import sqlalchemy as sa

from tracejury.db.tables.scoring import traces, turns
from tracejury.turn import Turn

MOST_EARLIER = 20  # each is asked again in every golden run


def earlier_questions(connection: sa.Connection, trace: sa.Row[Any], turn: Turn) -> list[str]:
    """Oldest first, from the turn's own history or from its conversation's other traces, whichever has more.

    An agent with a memory of its own logs no history, and a long one is stored in part.
    """
    told = [each.content for each in turn.history if each.role == "user" and each.content.strip()]
    if not trace.conversation_id:
        return told
    asked = connection.scalars(
        sa.select(turns.c.question)
        .join(traces)
        .where(traces.c.experiment_id == trace.experiment_id, traces.c.traffic == trace.traffic)
        .where(traces.c.conversation_id == trace.conversation_id, traces.c.started_ms < trace.started_ms)
        .order_by(traces.c.started_ms.desc())
        .limit(MOST_EARLIER)
    )
    return max(told, list(asked)[::-1], key=len)
