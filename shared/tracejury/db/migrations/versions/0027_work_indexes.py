"""Gives each query of the work table one index that fits it, and none that only seems to."""

from alembic import op

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    op.drop_index(op.f("ix_work_published_at"), "work")
    with op.batch_alter_table("work") as table:
        table.drop_constraint(op.f("pk_work"), type_="primary")
        table.create_primary_key(op.f("pk_work"), ["key", "topic"])
    op.create_index("ix_work_unpublished", "work", ["published_at", "priority", "position"])
