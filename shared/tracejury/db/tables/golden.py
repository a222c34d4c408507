"""Golden sets: published versions, which never change, and one draft for the next."""

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Json, Text, metadata

# Whoever changes a set locks its row first.
golden_sets = sa.Table(
    "golden_sets",
    metadata,
    sa.Column("name", Text, primary_key=True),
    sa.Column("changed_at", Instant, nullable=False),
)

golden_versions = sa.Table(
    "golden_versions",
    metadata,
    sa.Column("set_name", Text, sa.ForeignKey("golden_sets.name"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("rules", Json),  # null: the default rules
    sa.Column("file", Text),  # null: published from the draft
    sa.Column("published_by", Text),
    sa.Column("published_at", Instant, nullable=False),
)

golden_cases = sa.Table(
    "golden_cases",
    metadata,
    sa.Column("set_name", Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("id", Text, primary_key=True),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("question", Text, nullable=False),
    sa.Column("expectations", Json, nullable=False),
    sa.Column("category", Text),
    sa.Column("grader", Text),
    sa.Column("conversation", Text),
    sa.Column("turn", sa.Integer),
    sa.Column("origin", Text),
    sa.Column("approved_by", Text),
    sa.ForeignKeyConstraint(["set_name", "number"], ["golden_versions.set_name", "golden_versions.number"]),
)

# Additions and changes only, laid over whichever version is the latest when they are published.
golden_drafts = sa.Table(
    "golden_drafts",
    metadata,
    sa.Column("set_name", Text, sa.ForeignKey("golden_sets.name"), primary_key=True),
    sa.Column("id", Text, primary_key=True),
    sa.Column("body", Json, nullable=False),  # a Case
    sa.Column("added_at", Instant, nullable=False),
)
