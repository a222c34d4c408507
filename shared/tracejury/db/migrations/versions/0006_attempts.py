"""Golden runs, their attempts and their calls to the agent."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "result_runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("repeats", sa.Integer(), nullable=False),
        sa.Column("trigger", sa.Text(), nullable=False),
        sa.Column("run_kind", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("finished_at", sa.Double(), nullable=True),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.Column("experiment_id", sa.Text(), nullable=True),
        sa.Column("set_name", sa.Text(), nullable=True),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("kind", sa.Text(), nullable=True),
        sa.Column("night", sa.Date(), nullable=True),
        sa.Column("scorer_versions", sa.JSON(), nullable=True),
        sa.Column("baseline_id", sa.Text(), nullable=True),
        sa.Column("regressed", sa.Boolean(), nullable=True),
        sa.Column("command", sa.Text(), nullable=True),
        sa.Column("holder", sa.Text(), nullable=True),
        sa.Column("held_until", sa.Double(), nullable=True),
        sa.Column("swept_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["baseline_id"], ["result_runs.id"], name=op.f("fk_result_runs_baseline_id")),
        sa.ForeignKeyConstraint(
            ["experiment_id"], ["experiments.id"], name=op.f("fk_result_runs_experiment_id")
        ),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_result_runs_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_result_runs")),
    )
    op.create_index(op.f("ix_result_runs_command"), "result_runs", ["command"], unique=False)
    op.create_index(
        op.f("ix_result_runs_experiment_id_night"), "result_runs", ["experiment_id", "night"], unique=False
    )
    op.create_index(op.f("ix_result_runs_variant"), "result_runs", ["variant"], unique=False)
    op.create_table(
        "agent_calls",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("result_run_id", sa.Text(), nullable=False),
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("turn_number", sa.Integer(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("expectations", sa.JSON(), nullable=False),
        sa.Column("started_ms", sa.BigInteger(), nullable=False),
        sa.Column("ended_ms", sa.BigInteger(), nullable=True),
        sa.Column("named_trace_id", sa.Text(), nullable=True),
        sa.Column("turn", sa.JSON(), nullable=True),
        sa.Column("turn_trace_id", sa.Text(), nullable=True),
        sa.Column("agent_trace_id", sa.Text(), nullable=True),
        sa.Column("scored_trace_id", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["result_run_id"], ["result_runs.id"], name=op.f("fk_agent_calls_result_run_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_agent_calls")),
        sa.UniqueConstraint("scored_trace_id", name=op.f("uq_agent_calls_scored_trace_id")),
    )
    op.create_index(op.f("ix_agent_calls_result_run_id"), "agent_calls", ["result_run_id"], unique=False)
    op.create_table(
        "attempts",
        sa.Column("result_run_id", sa.Text(), nullable=False),
        sa.Column("case_id", sa.Text(), nullable=False),
        sa.Column("trial", sa.Integer(), nullable=False),
        sa.Column("success", sa.Boolean(), nullable=True),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("agent_failed", sa.Boolean(), nullable=False),
        sa.Column("open_ended", sa.Boolean(), nullable=False),
        sa.Column("category", sa.Text(), nullable=True),
        sa.Column("case_hash", sa.Text(), nullable=True),
        sa.Column("conversation_id", sa.Text(), nullable=True),
        sa.Column("trace_ids", sa.JSON(), nullable=True),
        sa.Column("tokens", sa.BigInteger(), nullable=True),
        sa.Column("cost_usd", sa.Double(), nullable=True),
        sa.Column("latency_ms", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["result_run_id"], ["result_runs.id"], name=op.f("fk_attempts_result_run_id")
        ),
        sa.PrimaryKeyConstraint("result_run_id", "case_id", "trial", name=op.f("pk_attempts")),
    )
