"""An experiment's place in the stream of traces: several searches, each a fixed time behind the clock.

MLflow does not say when a trace arrived. So each moment is listed when it has just passed, and again by
every later search, which finds what an exporter or a slow clock has kept back.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tracejury.days import bounds_ms, day_of
from tracejury.db.database import upsert
from tracejury.db.tables.scoring import cursors, fetches, listings
from tracejury.tracking.trace import QUIET_SECONDS

# Seconds. The longest also finds the traces that MLflow never ends, once they count as quiet.
DELAYS = (QUIET_SECONDS + 200, 400, 90, 25, 10, 0)
HOLD_SECONDS = 15
_AHEAD_MS = 20_000  # for an agent whose clock is fast
_STEP_MS = 30 * 60_000  # of catching up, which a restart repeats at most once
_HOUR_MS = 3_600_000


class Search(NamedTuple):
    delay: int
    start_ms: int  # these two bound the traces' ends
    end_ms: int
    started_since_ms: int
    reaches_ms: int


@dataclass(frozen=True)
class Cursor:
    row: sa.Row[Any]
    oldest_start_ms: int  # traces that started earlier are left to fetches
    oldest_end_ms: int

    def searches(self, now: float) -> Iterator[Search]:
        """Those that are due, longest delay first: what it lists, the shorter ones need not."""
        reached = self.oldest_end_ms
        for delay in DELAYS:
            reached, target = max(reached, _position(self.row, delay)), int((now - delay) * 1000)
            if target - reached < delay * 1000 / 5:
                continue
            # MLflow has an index on starts only, so the frequent searches leave long traces to the others.
            longest_ms = min(max(_HOUR_MS, delay * 60_000), 6 * _HOUR_MS)
            while reached < target:
                start, reached = reached, min(target, reached + _STEP_MS)
                end = reached + _AHEAD_MS if delay == 0 and reached == target else reached
                yield Search(delay, start, end, max(start - longest_ms, self.oldest_start_ms), reached)


def take(
    connection: sa.Connection, experiment_id: str, holder: str, zone: ZoneInfo, now: float
) -> Cursor | None:
    """None while another replica polls. A first start begins with today."""
    today = day_of(int(now * 1000), zone)
    yesterday = today - timedelta(days=1)
    oldest_ms, midnight_ms = bounds_ms(yesterday, zone)
    first = {"since_ms": midnight_ms, "listed_until_ms": midnight_ms, "polled_at": 0}
    held = {"holder": holder, "held_until": now + HOLD_SECONDS}
    free = (cursors.c.holder == holder) | (sa.func.coalesce(cursors.c.held_until, 0) <= now)
    insert = upsert(connection, cursors).values(experiment_id=experiment_id, **first, **held)
    taking = insert.on_conflict_do_update(index_elements=["experiment_id"], set_=held, where=free)
    if (row := connection.execute(taking.returning(cursors)).first()) is None:
        return None
    that_day = {"experiment_id": experiment_id, "day": yesterday}
    fetched = sa.select(fetches).filter_by(**that_day).where(fetches.c.complete_at.is_not(None)).exists()
    is_fetched = connection.scalar(sa.select(fetched | sa.select(listings).filter_by(**that_day).exists()))
    oldest_ms = max(oldest_ms, row.since_ms)
    # After a long downtime, a day that a fetch has listed is not listed again.
    return Cursor(row, oldest_ms, max(oldest_ms, midnight_ms - DELAYS[0] * 1000 if is_fetched else 0))


def keep(connection: sa.Connection, experiment_id: str, holder: str, now: float) -> None:
    ours = (cursors.c.experiment_id == experiment_id) & (cursors.c.holder == holder)
    connection.execute(cursors.update().where(ours).values(held_until=now + HOLD_SECONDS))


def advance(connection: sa.Connection, experiment_id: str, search: Search, now: float) -> None:
    """Never backwards: a replica that stalled may end a search after another has gone on."""
    this = cursors.c.experiment_id == experiment_id
    row = connection.execute(cursors.select().where(this).with_for_update()).one()
    reached = {
        str(delay): max(_position(row, delay), search.reaches_ms if delay <= search.delay else 0)
        for delay in DELAYS
    }
    moved = {"listed_until_ms": reached.pop("0"), "looked_back": reached, "polled_at": now}
    connection.execute(cursors.update().where(this).values(moved))


def _position(row: sa.Row[Any], delay: int) -> int:
    return int((row.looked_back or {}).get(str(delay), row.since_ms) if delay else row.listed_until_ms)
