"""Alerts, and what they are found from."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    op.create_table(
        "arrivals",
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("arrived_at", sa.Double(), nullable=False),
        sa.Column("counted", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", name=op.f("pk_arrivals")),
    )
    op.create_table(
        "alert_watches",
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("state", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["experiment_id"], ["experiments.id"], name=op.f("fk_alert_watches_experiment_id")
        ),
        sa.PrimaryKeyConstraint("experiment_id", name=op.f("pk_alert_watches")),
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("opened_at", sa.Double(), nullable=False),
        sa.Column("closed_at", sa.Double()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("signals", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("published", sa.Integer(), nullable=False),
        sa.Column("posted", sa.Integer()),
        sa.Column("slack_error", sa.Text()),
        sa.ForeignKeyConstraint(["experiment_id"], ["experiments.id"], name=op.f("fk_alerts_experiment_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_alerts")),
    )
    for table, *columns in (
        ("arrivals", "experiment_id", "counted", "arrived_at"),
        ("alerts", "experiment_id", "opened_at"),
    ):
        op.create_index(op.f(f"ix_{table}_{'_'.join(columns)}"), table, columns)
