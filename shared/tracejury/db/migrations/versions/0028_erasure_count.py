"""Counts erasures, so that a digest can be built without a lock."""

import sqlalchemy as sa
from alembic import op

revision = "0028"
down_revision = "0027"


def upgrade() -> None:
    op.add_column("experiments", sa.Column("erasures", sa.Integer(), nullable=False, server_default="0"))
