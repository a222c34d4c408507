"""Work is tied to the settings that it was ordered under."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "setups",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("judge_model", sa.Text(), nullable=True),
        sa.Column("judge_id", sa.Text(), nullable=False),
        sa.Column("ordered_at", sa.Double(), nullable=False),
        sa.Column("first_seen_at", sa.Double(), nullable=False),
        sa.Column("served_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_setups"),
    )
    op.add_column("runs", sa.Column("setup_id", sa.Text(), nullable=True))
    for name in ("project", "timezone", "webhook_hash"):
        op.add_column("experiments", sa.Column(name, sa.Text(), nullable=True))
