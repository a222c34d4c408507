"""What was forgotten, the masking key's fingerprint, ratings, and what outlives expired text."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "erasures",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("since_ms", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("until_ms", sa.BigInteger(), nullable=False),
        sa.Column("erased_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "key", "experiment_id", "since_ms", name=op.f("pk_erasures")),
    )
    op.create_table(
        "mask_keys",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_mask_keys")),
    )
    op.add_column("experiments", sa.Column("retention_days", sa.Integer()))
    op.add_column("traces", sa.Column("user_hash", sa.Text()))
    op.add_column("turns", sa.Column("read_at", sa.Double()))
    op.add_column("feedback", sa.Column("searched_on", sa.Text()))
    op.add_column("thumbs", sa.Column("category", sa.Text()))
    op.add_column("rated_answers", sa.Column("ratings", sa.Integer()))
    op.add_column("rated_answers", sa.Column("on_scale", sa.Boolean()))
