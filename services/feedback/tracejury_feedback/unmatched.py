"""The thumbs that were accepted and do not count, because their answer has not been found."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.tables.feedback import feedback
from tracejury.settings import Settings
from tracejury_feedback.statements import Match

_UNMATCHED = feedback.c.state.in_([Match.WAITING, Match.GIVEN_UP])
_SHOWN = ("id", "trace_id", "conversation_id", "turn", "user", "liked", "reason", "state")
_NO_CAUSE = "not looked up yet: the service is busy or stopped, or MLflow or NATS is down"


def unmatched_thumbs(settings: Settings, limit: int) -> tuple[dict[str, int], list[dict[str, Any]]]:
    """How many there are in each state, and the newest."""
    newest = feedback.select().where(_UNMATCHED).order_by(feedback.c.given_at.desc()).limit(limit)
    with Database.open(settings).read() as connection:
        rows = connection.execute(newest).mappings().all()
        return counts(connection), [_shown(row, settings.zone) for row in rows]


def counts(connection: sa.Connection) -> dict[str, int]:
    counted = sa.select(feedback.c.state, sa.func.count()).where(_UNMATCHED).group_by(feedback.c.state)
    return {Match.WAITING: 0, Match.GIVEN_UP: 0} | dict(connection.execute(counted).all())


def _shown(row: sa.RowMapping, zone: ZoneInfo) -> dict[str, Any]:
    return {
        **{name: row[name] for name in _SHOWN},
        "given_at": datetime.fromtimestamp(row["given_at"], zone).isoformat(timespec="seconds"),
        "cause": row["cause"] or _NO_CAUSE,
    }
