"""Experiments: what was declared before a run, and what comparisons decided."""

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Json, Text, metadata

# Written with the run, before its first answer.
declarations = sa.Table(
    "declarations",
    metadata,
    sa.Column("result_run_id", Text, sa.ForeignKey("result_runs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("target", Text, nullable=False),
    sa.Column("margin", sa.Double, nullable=False),
    sa.Column("hypothesis", Text),  # masked
    sa.Column("variant_id", Text),  # null with no spec
    sa.Column("spec", Json),  # masked; {setting: value}
)

# Triggers, made by the migration, refuse every update and delete.
ledger = sa.Table(
    "ledger",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),  # 1, 2, 3: a gap would show
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("author", Text, nullable=False),
    sa.Column("hypothesis", Text),  # masked
    sa.Column("run_a", Text, sa.ForeignKey("result_runs.id"), nullable=False),
    sa.Column("run_b", Text, sa.ForeignKey("result_runs.id"), nullable=False),
    sa.Column("decision", Text, nullable=False),
    sa.Column("comparison", Json, nullable=False),  # the change and the figures, without trajectories
    sa.Column("supersedes", sa.Integer, sa.ForeignKey("ledger.id")),
)
