"""The live fetcher's cursors, and listings that have not ended."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_table(
        "cursors",
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("since_ms", sa.BigInteger(), nullable=False),
        sa.Column("listed_until_ms", sa.BigInteger(), nullable=False),
        sa.Column("polled_at", sa.Double(), nullable=False),
        sa.Column("looked_back", sa.JSON(none_as_null=True)),
        sa.Column("holder", sa.Text()),
        sa.Column("held_until", sa.Double()),
        sa.ForeignKeyConstraint(["experiment_id"], ["experiments.id"], name=op.f("fk_cursors_experiment_id")),
        sa.PrimaryKeyConstraint("experiment_id", name=op.f("pk_cursors")),
    )
    op.create_table(
        "listings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("setup_id", sa.Text(), nullable=False),
        sa.Column("redo", sa.Text(), nullable=False),
        sa.Column("rules", sa.JSON(none_as_null=True)),
        sa.Column("at_most", sa.Integer()),
        sa.Column("run_id", sa.Text()),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("moved_at", sa.Double(), nullable=False),
        sa.Column("reached_ms", sa.BigInteger(), nullable=False),
        sa.Column("seen", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("queued", sa.Integer(), nullable=False),
        sa.Column("left_out", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["experiment_id"], ["experiments.id"], name=op.f("fk_listings_experiment_id")
        ),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_listings_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_listings")),
    )
    op.create_index(
        op.f("ix_traces_experiment_id_day_started_ms"), "traces", ["experiment_id", "day", "started_ms"]
    )
    op.drop_index(op.f("ix_traces_experiment_id_day"), "traces")
