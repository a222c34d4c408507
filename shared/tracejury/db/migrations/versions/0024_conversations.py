"""A verdict may be on the whole conversation that its trace ends."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("verdicts", sa.Column("conversation_hash", sa.Text()))
