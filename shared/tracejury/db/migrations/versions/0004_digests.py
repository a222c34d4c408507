"""Digests and reviews."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "digest_dislikes",
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("digest_day", sa.Date(), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "user", name=op.f("pk_digest_dislikes")),
    )
    op.create_table(
        "reviews",
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=True),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("reviewed_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", name=op.f("pk_reviews")),
    )
    op.create_table(
        "digest_watches",
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["experiment_id"], ["experiments.id"], name=op.f("fk_digest_watches_experiment_id")
        ),
        sa.PrimaryKeyConstraint("experiment_id", name=op.f("pk_digest_watches")),
    )
    op.create_table(
        "digests",
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("final", sa.Boolean(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.Column("issued_at", sa.Double(), nullable=False),
        sa.Column("published_at", sa.Double(), nullable=True),
        sa.Column("slack", sa.Text(), nullable=False),
        sa.Column("slack_error", sa.Text(), nullable=True),
        sa.Column("posted_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["experiment_id"], ["experiments.id"], name=op.f("fk_digests_experiment_id")),
        sa.PrimaryKeyConstraint("experiment_id", "day", "final", name=op.f("pk_digests")),
    )
    op.create_table(
        "human_verdicts",
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("scorer", sa.Text(), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("passed", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("scorer_status", sa.Text(), nullable=True),
        sa.Column("scorer_version", sa.Text(), nullable=True),
        sa.Column("given_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_human_verdicts_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", "scorer", "reviewer", name=op.f("pk_human_verdicts")),
    )
