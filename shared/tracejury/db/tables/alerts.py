"""Alerts, and what they are found from. They hold no text of a trace: a message quotes that as it is made."""

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Json, Serial, Text, metadata

# Live answers that the reporter has yet to count. A cursor would lose those that commit out of order.
arrivals = sa.Table(
    "arrivals",
    metadata,
    sa.Column("trace_id", Text, primary_key=True),
    sa.Column("experiment_id", Text, nullable=False),
    sa.Column("arrived_at", Instant, nullable=False),
    sa.Column("counted", sa.Boolean, nullable=False),  # in tools and rates; its problems follow
    sa.Index(None, "experiment_id", "counted", "arrived_at"),
)

alert_watches = sa.Table(
    "alert_watches",
    metadata,
    sa.Column("experiment_id", Text, sa.ForeignKey("experiments.id"), primary_key=True),
    sa.Column("revision", sa.Integer, nullable=False),  # of two reporters that read one, only one may write
    sa.Column("state", Json, nullable=False),
)

alerts = sa.Table(
    "alerts",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("experiment_id", Text, sa.ForeignKey("experiments.id"), nullable=False),
    sa.Column("opened_at", Instant, nullable=False),
    sa.Column("closed_at", Instant),
    sa.Column("state", Text, nullable=False),  # open, or how it ended
    sa.Column("signals", Json, nullable=False),
    # How many of its two messages have gone out. Null: it has no webhook.
    sa.Column("published", sa.Integer, nullable=False),
    sa.Column("posted", sa.Integer),
    sa.Column("slack_error", Text),
    sa.Index(None, "experiment_id", "opened_at"),
)
