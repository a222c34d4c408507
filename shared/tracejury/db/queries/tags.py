"""Each trace's tags, as `tracejury.tags` keeps them."""

from collections import defaultdict
from collections.abc import Mapping

import sqlalchemy as sa

from tracejury.db.tables.scoring import trace_tags, traces

MANY = 5  # users. A value that fewer share could identify one of them.
_DISCARD = trace_tags.delete().where(trace_tags.c.trace_id == sa.bindparam("id"))
_WHOSE = sa.func.coalesce(sa.func.nullif(traces.c.user_hash, ""), traces.c.conversation_id, traces.c.id)


def save(connection: sa.Connection, trace_id: str, tags: Mapping[str, str]) -> None:
    """Replaces them. Touching the trace's row outdates its day's roll-ups."""
    connection.execute(traces.update().where(traces.c.id == trace_id).values(tags_known=True))
    replace(connection, trace_id, tags)


def replace(connection: sa.Connection, trace_id: str, tags: Mapping[str, str]) -> None:
    """For a transaction that sets `tags_known` in the trace's row itself."""
    connection.execute(_DISCARD, {"id": trace_id})
    if rows := [{"trace_id": trace_id, "name": name, "value": value} for name, value in tags.items()]:
        connection.execute(trace_tags.insert(), rows)


def load(connection: sa.Connection, which: sa.ColumnElement[bool]) -> defaultdict[str, dict[str, str]]:
    """By trace, for those that `which` selects."""
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for trace_id, name, value in connection.execute(sa.select(trace_tags).join(traces).where(which)):
        found[trace_id][name] = value
    return found


def is_shared(connection: sa.Connection, name: str, value: str, by: int = MANY) -> bool:
    """Whether the traces of at least that many users have this value."""
    sharing = sa.select(_WHOSE.label("whose")).join_from(trace_tags, traces)
    sharing = sharing.where(trace_tags.c.name == name, trace_tags.c.value == value)
    return len(connection.execute(sharing.distinct().limit(by)).all()) == by
