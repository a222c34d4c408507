"""What code reads off every scored trace, and the prices that its cost rests on."""

import sqlalchemy as sa

from tracejury.db.tables.base import Json, Text, metadata

price_snapshots = sa.Table(
    "price_snapshots",
    metadata,
    sa.Column("id", Text, primary_key=True),  # a hash of the content, so runs share a row
    sa.Column("dated", sa.Date, nullable=False),
    sa.Column("models", Json, nullable=False),
)

run_prices = sa.Table(
    "run_prices",
    metadata,
    sa.Column("run_id", Text, sa.ForeignKey("runs.id"), primary_key=True),
    sa.Column("snapshot_id", Text, sa.ForeignKey("price_snapshots.id"), nullable=False),
)

# Null is unknown: the trace does not show it.
trace_metrics = sa.Table(
    "trace_metrics",
    metadata,
    sa.Column("trace_id", Text, sa.ForeignKey("traces.id"), primary_key=True),
    sa.Column("grounded", sa.Boolean),
    sa.Column("recency", sa.Boolean),
    sa.Column("hallucination_risk", sa.Boolean),
    sa.Column("turns", sa.Integer),
    sa.Column("looped", sa.Boolean),
    sa.Column("agent_count", sa.Integer),
    sa.Column("parallel_worker_count", sa.Integer),
    sa.Column("role_adherence", sa.Double),
    sa.Column("information_fidelity", sa.Double),
    sa.Column("priced_cost_usd", sa.Double),
    sa.Column("snapshot_id", Text, sa.ForeignKey("price_snapshots.id")),
    sa.Column("calls_without_result", sa.Integer),
    sa.Column("dangling_citations", sa.Integer),
)

tool_calls = sa.Table(
    "tool_calls",
    metadata,
    sa.Column("trace_id", Text, sa.ForeignKey("traces.id"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("tool", Text, nullable=False),  # masked
    sa.Column("span_ok", sa.Boolean, nullable=False),
    sa.Column("content_ok", sa.Boolean),  # null: no reply was recorded
    sa.Column("duration_ms", sa.Double),
)

failure_events = sa.Table(
    "failure_events",
    metadata,
    sa.Column("trace_id", Text, sa.ForeignKey("traces.id"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("failure_class", Text, nullable=False),
    sa.Column("rule", Text, nullable=False),
    sa.Column("step", sa.Integer),  # among the turn's steps, from 1
    sa.Column("subject", Text, nullable=False),  # masked: the tool, agent or source concerned
)

# Traces in which the agent ended in an error and gave no answer. Null is unknown.
crashes = sa.Table(
    "crashes",
    metadata,
    sa.Column("trace_id", Text, sa.ForeignKey("traces.id"), primary_key=True),
    sa.Column("error_type", Text),  # the exception's class
    sa.Column("message", Text),  # masked; it is text of the trace, and goes when the turn does
    sa.Column("step", Text),  # masked: the name of the span that raised it
    sa.Column("step_kind", Text),  # tool, model or agent
)
