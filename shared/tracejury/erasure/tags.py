"""Tags are counted, so those that describe many people outlive the retention period. The others do not."""

from collections.abc import Collection

import sqlalchemy as sa

from tracejury.db.tables.scoring import trace_tags, traces
from tracejury.erasure import EXPIRED
from tracejury.erasure.rewriting import Clearing, Which, among


def sole_values(connection: sa.Connection, trace_ids: Collection[str]) -> frozenset[tuple[str, str]]:
    """The tags, with their values, that no other trace has."""
    own = sa.select(*trace_tags.c["name", "value"]).where(among(trace_tags.c.trace_id, trace_ids))
    pairs = own.distinct().subquery()
    elsewhere = sa.exists().where(
        trace_tags.c.name == pairs.c.name,
        trace_tags.c.value == pairs.c.value,
        ~among(trace_tags.c.trace_id, trace_ids),
    )
    return frozenset((name, value) for name, value in connection.execute(sa.select(pairs).where(~elsewhere)))


def clear_tags(connection: sa.Connection, which: Which, clearing: Clearing) -> int:
    """An erased trace loses all its tags, and an old one the values that the clearing names."""
    these = traces.c.id.in_(sa.select(trace_tags.c.trace_id).where(which))
    connection.execute(traces.update().where(these).values(tags_known=clearing.marker == EXPIRED))
    if clearing.marker != EXPIRED:
        return connection.execute(trace_tags.delete().where(which)).rowcount
    rare = sa.tuple_(*trace_tags.c["name", "value"]).in_(sorted(clearing.tag_values))
    return connection.execute(trace_tags.update().where(which, rare).values(value=EXPIRED)).rowcount
