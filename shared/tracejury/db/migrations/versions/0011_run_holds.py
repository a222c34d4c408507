"""A golden run is held in `runs`, as every other run is."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("runs", sa.Column("holder", sa.Text(), nullable=True))
