"""Judges' examples, and an index of failed verdicts."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "judge_examples",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("scorer", sa.Text(), nullable=False),
        sa.Column("passed", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("proposed_by", sa.Text(), nullable=False),
        sa.Column("proposed_at", sa.Double(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("evidence", sa.JSON(), nullable=True),
        sa.Column("replay", sa.JSON(), nullable=True),
        sa.Column("decided_by", sa.Text(), nullable=True),
        sa.Column("decided_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_judge_examples")),
    )
    op.create_index(op.f("ix_judge_examples_state"), "judge_examples", ["state"], unique=False)
    op.create_index(op.f("ix_judge_examples_trace_id"), "judge_examples", ["trace_id"], unique=False)
    failed = sa.text("status = 'failed'")
    op.create_index(
        "ix_verdicts_failed", "verdicts", ["trace_id", "scorer"], sqlite_where=failed, postgresql_where=failed
    )
