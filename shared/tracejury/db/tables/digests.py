"""Digests that were issued, and how far their delivery has got."""

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Json, Text, metadata

# A day has at most one partial and one final edition.
digests = sa.Table(
    "digests",
    metadata,
    sa.Column("experiment_id", Text, sa.ForeignKey("experiments.id"), primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("final", sa.Boolean, primary_key=True),
    sa.Column("content", Json, nullable=False),  # masked text, as it stood when issued
    sa.Column("issued_at", Instant, nullable=False),
    sa.Column("published_at", Instant),
    sa.Column("slack", Text, nullable=False),  # off, owed, posted, refused or superseded
    sa.Column("slack_error", Text),
    sa.Column("posted_at", Instant),
)

# Which day's digest first carried each dislike. A cut-off time would lose those that commit out of order.
digest_dislikes = sa.Table(
    "digest_dislikes",
    metadata,
    sa.Column("trace_id", Text, primary_key=True),
    sa.Column("user", Text, primary_key=True),
    sa.Column("digest_day", sa.Date, nullable=False),
)

# Since when a reporter has owed an experiment its digests. It tells an outage from a backfill.
digest_watches = sa.Table(
    "digest_watches",
    metadata,
    sa.Column("experiment_id", Text, sa.ForeignKey("experiments.id"), primary_key=True),
    sa.Column("since", Instant, nullable=False),
)
