"""Verdicts that people overruled, on their way to becoming a judge's examples."""

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Json, Serial, Text, metadata

# No foreign key: an adopted example is part of a scorer's version, and outlives its trace's text.
judge_examples = sa.Table(
    "judge_examples",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("trace_id", Text, nullable=False, index=True),
    sa.Column("scorer", Text, nullable=False),
    sa.Column("passed", sa.Boolean, nullable=False),  # what the reviewer said
    sa.Column("note", Text),  # masked
    sa.Column("proposed_by", Text, nullable=False),
    sa.Column("proposed_at", Instant, nullable=False),
    sa.Column("state", Text, nullable=False, index=True),
    sa.Column("cause", Text),  # why the replay failed
    sa.Column("evidence", Json),  # what the judge saw of the turn, masked and shortened
    sa.Column("replay", Json),
    sa.Column("decided_by", Text),
    sa.Column("decided_at", Instant),
    # Set on one that was adopted and is now discarded. The two above then still tell of its adoption.
    sa.Column("withdrawn_by", Text),
    sa.Column("withdrawn_at", Instant),
)
