"""Sign-ins that can be ended, what a form has not saved, and who withdrew an example."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "sign_ins",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("ends_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sign_ins")),
    )
    op.create_table(
        "unsaved_forms",
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.Column("kept_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("subject", "reviewer", name=op.f("pk_unsaved_forms")),
    )
    op.add_column("judge_examples", sa.Column("withdrawn_by", sa.Text(), nullable=True))
    op.add_column("judge_examples", sa.Column("withdrawn_at", sa.Double(), nullable=True))
