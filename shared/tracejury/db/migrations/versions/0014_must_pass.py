"""The rule by which a golden run was graded."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("result_runs", sa.Column("must_pass", sa.JSON(), nullable=True))
    op.add_column("result_runs", sa.Column("unchecked", sa.JSON(), nullable=True))
