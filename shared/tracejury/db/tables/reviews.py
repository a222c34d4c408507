"""What people decided about traces and verdicts, what they have yet to save, and their sign-ins."""

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Json, Text, metadata
from tracejury.db.tables.scoring import verdicts

# No foreign key: a disliked trace can be reviewed before any fetch has listed it.
reviews = sa.Table(
    "reviews",
    metadata,
    sa.Column("trace_id", Text, primary_key=True),
    sa.Column("status", Text, nullable=False),  # open, turned_down or accepted
    sa.Column("category", Text),  # null: the suggestion stands
    sa.Column("owner", Text),  # null: the category's owners
    sa.Column("reviewer", Text, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),  # a change names the revision that it was made on
    sa.Column("reviewed_at", Instant, nullable=False),
)

human_verdicts = sa.Table(
    "human_verdicts",
    metadata,
    sa.Column("trace_id", Text, sa.ForeignKey("traces.id"), primary_key=True),
    sa.Column("scorer", Text, primary_key=True),
    sa.Column("reviewer", Text, primary_key=True),
    sa.Column("passed", sa.Boolean, nullable=False),
    sa.Column("note", Text),
    # What the scorer had said, which a later run may replace.
    sa.Column("scorer_status", Text),
    sa.Column("scorer_version", Text),
    sa.Column("given_at", Instant, nullable=False),
)

# What a reviewer typed and no button has saved, and why their last form was refused.
unsaved_forms = sa.Table(
    "unsaved_forms",
    metadata,
    sa.Column("subject", Text, primary_key=True),  # a trace id, or the path of another page
    sa.Column("reviewer", Text, primary_key=True),
    sa.Column("content", Json, nullable=False),  # a golden case's fields are as written, the rest masked
    sa.Column("kept_at", Instant, nullable=False),
)

sign_ins = sa.Table(
    "sign_ins",
    metadata,
    sa.Column("id", Text, primary_key=True),  # a hash of the cookie, keyed by the review token
    sa.Column("reviewer", Text, nullable=False),
    sa.Column("ends_at", Instant, nullable=False),
    info={"derived": True},  # by signing in again: a backup would bring back those that were ended
)

# The review queue looks for the few failed verdicts among millions. SQLite uses this only for this literal.
FAILED = verdicts.c.status == sa.literal_column("'failed'")
sa.Index(
    "ix_verdicts_failed", verdicts.c.trace_id, verdicts.c.scorer, sqlite_where=FAILED, postgresql_where=FAILED
)
