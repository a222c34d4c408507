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


def unmatched_thumbs(settings: Settings, limit: int) -> tuple[dict[str, int], list[dict[str, Any]]]:
    """How many there are in each state, and the newest."""
    with Database.open(settings).read() as connection:
        return counts(connection), newest(connection, settings.zone, limit)


def counts(connection: sa.Connection) -> dict[str, int]:
    counted = sa.select(feedback.c.state, sa.func.count()).where(_UNMATCHED).group_by(feedback.c.state)
    return {Match.WAITING: 0, Match.GIVEN_UP: 0} | dict(connection.execute(counted).all())


def newest(connection: sa.Connection, zone: ZoneInfo, limit: int) -> list[dict[str, Any]]:
    rows = connection.execute(
        feedback.select().where(_UNMATCHED).order_by(feedback.c.given_at.desc()).limit(limit)
    )
    return [
        {
            **{name: row[name] for name in _SHOWN},
            "given_at": datetime.fromtimestamp(row["given_at"], zone).isoformat(timespec="seconds"),
            "cause": row["cause"]
            or "not looked up yet: the service is busy or stopped, or MLflow or NATS is down",
        }
        for row in rows.mappings()
    ]
