"""Random samples of a scorer's verdicts, and what people ruled on them. They hold no text of a trace."""

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Json, Serial, Text, metadata

audits = sa.Table(
    "audits",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("experiment_id", Text, sa.ForeignKey("experiments.id"), nullable=False),
    sa.Column("scorer", Text, nullable=False),
    sa.Column("version", Text, nullable=False),
    sa.Column("first_day", sa.Date, nullable=False),
    sa.Column("last_day", sa.Date, nullable=False),
    # The period's verdicts at the draw.
    sa.Column("passed", sa.Integer, nullable=False),
    sa.Column("failed", sa.Integer, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),  # the items after this position are a reserve
    sa.Column("rules", Json, nullable=False),  # what that version judged by, if known
    sa.Column("drawn_by", Text, nullable=False),
    sa.Column("drawn_at", Instant, nullable=False),
)

audit_items = sa.Table(
    "audit_items",
    metadata,
    sa.Column("audit_id", sa.BigInteger, sa.ForeignKey("audits.id"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),  # from 1, in random order
    sa.Column("trace_id", Text, sa.ForeignKey("traces.id"), nullable=False),
    sa.Column("scorer_passed", sa.Boolean, nullable=False),  # at the draw
    # So that two reviewers at work get different items.
    sa.Column("held_by", Text),
    sa.Column("held_until", Instant),
)

# Apart from `human_verdicts`, which people give on answers that they chose, with the verdict in view.
audit_rulings = sa.Table(
    "audit_rulings",
    metadata,
    sa.Column("audit_id", sa.BigInteger, sa.ForeignKey("audits.id"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("reviewer", Text, primary_key=True),
    sa.Column("passed", sa.Boolean),  # null: they could not tell
    sa.Column("given_at", Instant, nullable=False),
)
