"""The work table. A row is added by the commit that causes an event, and deleted by the commit of its effect.

So the broker can lose or repeat any message: a lost one is published again, and a repeated one finds its
row leased or gone.
"""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar

import sqlalchemy as sa

from tracejury.db.database import Insert, upsert
from tracejury.db.tables.base import NOW
from tracejury.db.tables.scoring import work
from tracejury.messaging.events import EVENTS, Event

LEASE_SECONDS = 15
NOTICES = [each.topic for each in EVENTS if each.is_notice]
E = TypeVar("E", bound=Event)
# Which rows a process may take, as a condition on a row's key. The others wait for a process that may.
Filter = Callable[[sa.ColumnElement[str]], sa.ColumnElement[bool]]

_KEY = sa.tuple_(work.c.topic, work.c.key)
_FRESH = {"attempts": 0, "error": None, "published_at": None}
_RELEASED = {"lease": None, "leased_until": 0, "published_at": None}
# A queue's statistics are always stale. If they say that a topic is rare, PostgreSQL looks for one key by
# reading all of that topic. No index has this expression, so it goes by the key.
TOPIC_UNINDEXED: sa.ColumnElement[str] = work.c.topic + ""
_IS_PUBLISHED = sa.func.coalesce(work.c.published_at, -1) >= 0  # likewise
# With the key, since a claim that was repeated after a lost reply may have leased two rows.
_FINISH = work.delete().filter_by(
    key=sa.bindparam("row"), lease=sa.bindparam("of"), revision=sa.bindparam("at")
)


class Priority(IntEnum):
    URGENT = 0  # somebody is waiting: golden runs
    NORMAL = 1
    BACKFILL = 2


@dataclass(frozen=True)
class Job(Generic[E]):
    """A leased row. Its handler ends it with `finish` or `postpone`, inside the effect's transaction."""

    event: E
    priority: int
    attempts: int  # this one included
    error: str | None  # why the last attempt failed
    lease: str
    revision: int

    def finish(self, connection: sa.Connection) -> bool:
        """False when the row was added again, cancelled or taken over meanwhile: this result is stale."""
        if connection.execute(
            _FINISH, {"row": self.event.key, "of": self.lease, "at": self.revision}
        ).rowcount:
            return True
        self._release(connection)
        return False

    def postpone(self, connection: sa.Connection, seconds: float = 0, error: str | None = None) -> None:
        """Hands the row back. Only an `error` counts as an attempt."""
        outcome = {"error": error} if error else {"attempts": self.attempts - 1}
        connection.execute(work.update().where(self._current).values(due_at=time.time() + seconds, **outcome))
        self._release(connection)

    def _release(self, connection: sa.Connection) -> None:
        connection.execute(work.update().where(work.c.lease == self.lease).values(_RELEASED))

    @property
    def _current(self) -> sa.ColumnElement[bool]:
        return (
            (work.c.key == self.event.key) & (work.c.lease == self.lease) & (work.c.revision == self.revision)
        )


def add(
    connection: sa.Connection, events: Sequence[Event], priority: int = Priority.NORMAL, delay: float = 0
) -> None:
    """Owes the events, in this order. One that is being handled right now will be handled once more."""
    if not events:
        return
    now = time.time()
    connection.execute(
        _owing(upsert(connection, work)),
        [
            {
                "topic": event.topic,
                "key": event.key,
                "event": event.model_dump(mode="json"),
                "priority": int(priority),
                "position": int(now * 1e6) + index,
                "revision": 1,
                "created_at": now,
                "due_at": now + delay,
                "leased_until": 0,
                **_FRESH,
            }
            for index, event in enumerate(events)
        ],
    )


@cache
def _owing(insert: Insert) -> sa.Executable:
    renewed = {name: insert.excluded[name] for name in ("event", "priority", "position", "due_at")}
    return insert.on_conflict_do_update(
        index_elements=["key", "topic"], set_={**renewed, **_FRESH, "revision": work.c.revision + 1}
    )


def _among(keys: Sequence[tuple[str, str]]) -> sa.ColumnElement[bool]:
    """Selects rows by topic and key. A list of pairs would be compared with every row, pair by pair."""
    named = (work.c.topic + " " + work.c.key).in_([f"{topic} {key}" for topic, key in keys])
    return work.c.key.in_([key for _, key in keys]) & named


def cancel(connection: sa.Connection, event: Event) -> None:
    connection.execute(work.delete().where(_among([(event.topic, event.key)])))


def _free(table: sa.FromClause, now: Any) -> sa.ColumnElement[bool]:
    return sa.and_(table.c.due_at <= now, table.c.leased_until < now)


def everything(_key: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    return sa.true()


@lru_cache(maxsize=32)  # building it costs as much as running it
def _claim(takes: Filter) -> sa.Executable:
    own, other, now = work.alias("own"), work.alias("other"), sa.bindparam("now", type_=sa.Double)
    topic, key = (sa.bindparam(name, type_=work.c.key.type) for name in ("of_topic", "of_key"))
    priority = sa.select(own.c.priority).where(own.c.key == key, own.c.topic + "" == topic)
    # Ordered, or stale statistics could make a scan of the table look quicker than the index.
    more_urgent = (
        sa.select(other.c.key)
        .where(other.c.topic == topic, other.c.priority < priority.scalar_subquery())
        .where(_free(other, now), takes(other.c.key))
        .where(sa.func.coalesce(other.c.published_at, -1) >= 0)  # or listeners would never hear of it
        .order_by(other.c.priority, other.c.position)
        .limit(1)
        .with_for_update(skip_locked=True, of=other)
    )
    return (
        work.update()
        .where(
            topic == TOPIC_UNINDEXED,
            work.c.key == sa.func.coalesce(more_urgent.scalar_subquery(), key),
            _free(work, now),
            takes(work.c.key),
        )
        .values(
            attempts=work.c.attempts + 1, lease=sa.bindparam("holder"), leased_until=sa.bindparam("until")
        )
        .returning(work.c.event, work.c.priority, work.c.attempts, work.c.error, work.c.revision)
    )


def claim(
    connection: sa.Connection,
    event: E,
    lease: str,
    takes: Filter = everything,
    seconds: float = LEASE_SECONDS,
) -> Job[E] | None:
    """Leases the event's row. None when it is gone, held, not due, or not for this process.

    The stream is first in, first out, so a more urgent row is leased in its place. `offer_again` brings the
    event's own row back afterwards.
    """
    now = time.time()
    wanted = {"of_topic": event.topic, "of_key": event.key, "now": now}
    row = connection.execute(_claim(takes), {**wanted, "holder": lease, "until": now + seconds}).first()
    if row is None:
        return None
    return Job(event.model_validate(row.event), row.priority, row.attempts, row.error, lease, row.revision)


def renew(connection: sa.Connection, leases: Collection[str], seconds: float = LEASE_SECONDS) -> None:
    until = time.time() + seconds
    connection.execute(work.update().where(work.c.lease.in_(leases)).values(leased_until=until))


_UNPUBLISHED = (
    sa.select(work.c.topic, work.c.key)
    .where(work.c.published_at.is_(None), _free(work, NOW))
    .order_by(work.c.published_at, work.c.priority, work.c.position)  # as the index has them
    .limit(sa.bindparam("most"))
)


def unpublished(connection: sa.Connection, limit: int) -> list[tuple[str, str]]:
    """Topic and key of rows that are ready to go out, most urgent first."""
    rows = connection.execute(_UNPUBLISHED, {"most": limit})
    return [(row.topic, row.key) for row in rows]


def take_for_publishing(
    connection: sa.Connection, keys: Sequence[tuple[str, str]]
) -> list[tuple[str, dict[str, Any]]]:
    """Marks the rows first, so that only one relay sends each. `offer_again` covers a crash after this."""
    # Locked rows are skipped, so that two relays, or a relay and a fetch, cannot deadlock.
    mine = sa.select(work.c.topic, work.c.key).where(_among(keys), ~_IS_PUBLISHED)
    rows = connection.execute(
        work.update()
        .where(_among(keys), _KEY.in_(mine.with_for_update(skip_locked=True)))
        .values(published_at=time.time())
        .returning(work.c.priority, work.c.position, work.c.topic, work.c.event)
    )
    return [(row.topic, row.event) for row in sorted(rows, key=lambda row: (row.priority, row.position))]


def drop_published_notices(connection: sa.Connection, keys: Sequence[tuple[str, str]]) -> None:
    notices = [(topic, key) for topic, key in keys if topic in NOTICES]
    connection.execute(work.delete().where(_among(notices), _IS_PUBLISHED))


def stranded(connection: sa.Connection, topic: str, before: float, takes: Filter) -> list[tuple[str, str]]:
    """Rows that went out before then and that nobody holds. With an empty queue, their messages are gone."""
    return [(topic, key) for key in connection.scalars(_stranded(takes), {"of": topic, "before": before})]


@lru_cache(maxsize=32)
def _stranded(takes: Filter) -> sa.Executable:
    sent = (work.c.topic == sa.bindparam("of")) & (work.c.published_at < sa.bindparam("before"))
    found = sa.select(work.c.key).where(sent, _free(work, NOW), takes(work.c.key))
    return found.order_by(work.c.priority, work.c.position).limit(500)


def offer_again(connection: sa.Connection, keys: Sequence[tuple[str, str]]) -> None:
    connection.execute(work.update().where(_among(keys)).values(published_at=None))
