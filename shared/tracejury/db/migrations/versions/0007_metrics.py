"""Metrics of each trace, and price snapshots."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "price_snapshots",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("dated", sa.Date(), nullable=False),
        sa.Column("models", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_price_snapshots")),
    )
    op.create_table(
        "run_prices",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("snapshot_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_run_prices_run_id")),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["price_snapshots.id"], name=op.f("fk_run_prices_snapshot_id")
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("pk_run_prices")),
    )
    op.create_table(
        "failure_events",
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("failure_class", sa.Text(), nullable=False),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=True),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_failure_events_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", "position", name=op.f("pk_failure_events")),
    )
    op.create_table(
        "tool_calls",
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("span_ok", sa.Boolean(), nullable=False),
        sa.Column("content_ok", sa.Boolean(), nullable=True),
        sa.Column("duration_ms", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_tool_calls_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", "position", name=op.f("pk_tool_calls")),
    )
    op.create_table(
        "trace_metrics",
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("grounded", sa.Boolean(), nullable=True),
        sa.Column("recency", sa.Boolean(), nullable=True),
        sa.Column("hallucination_risk", sa.Boolean(), nullable=True),
        sa.Column("turns", sa.Integer(), nullable=True),
        sa.Column("looped", sa.Boolean(), nullable=True),
        sa.Column("agent_count", sa.Integer(), nullable=True),
        sa.Column("parallel_worker_count", sa.Integer(), nullable=True),
        sa.Column("role_adherence", sa.Double(), nullable=True),
        sa.Column("information_fidelity", sa.Double(), nullable=True),
        sa.Column("priced_cost_usd", sa.Double(), nullable=True),
        sa.Column("snapshot_id", sa.Text(), nullable=True),
        sa.Column("calls_without_result", sa.Integer(), nullable=True),
        sa.Column("dangling_citations", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["price_snapshots.id"], name=op.f("fk_trace_metrics_snapshot_id")
        ),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_trace_metrics_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", name=op.f("pk_trace_metrics")),
    )
