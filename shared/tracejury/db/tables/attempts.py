"""Results of asking an agent a set of cases: our own golden runs, and those of other harnesses."""

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Json, Text, metadata

# Once finished_at is set, neither this row's results nor its attempts change.
result_runs = sa.Table(
    "result_runs",
    metadata,
    sa.Column("id", Text, primary_key=True),
    sa.Column("variant", Text, nullable=False, index=True),
    sa.Column("repeats", sa.Integer, nullable=False),
    sa.Column("trigger", Text, nullable=False),
    sa.Column("run_kind", Text, nullable=False),  # only "daily" runs belong to the nightly trend
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("finished_at", Instant),
    # The rest is null for results that were made elsewhere.
    sa.Column("run_id", Text, sa.ForeignKey("runs.id")),
    sa.Column("experiment_id", Text, sa.ForeignKey("experiments.id")),
    sa.Column("set_name", Text),
    sa.Column("version", sa.Integer),
    sa.Column("kind", Text),  # single, multi or both
    sa.Column("night", sa.Date),  # the day that had just ended, or was about to
    sa.Column("scorer_versions", Json),  # {scorer: [version]}; several when replicas differed
    sa.Column("baseline_id", Text, sa.ForeignKey("result_runs.id")),  # what "newly failing" refers to
    sa.Column("regressed", sa.Boolean),  # whether it failed a regression gate, if it had one
    sa.Column("command", Text, index=True),  # a hash of all that a command must repeat to resume it
    sa.Column("holder", Text),  # this and the next hold what 0.1.0 stored; holds are now in `runs`
    sa.Column("held_until", Instant),
    sa.Column("swept_at", Instant),  # when MLflow was last searched for the agent's late traces
    # The scorers whose failure failed any attempt. Null: graded by the cases' graders alone, as in 0.1.0.
    sa.Column("must_pass", Json),
    sa.Column("unchecked", Json),  # {scorer: why}, for those that should have had a say and could not
    sa.Index(None, "experiment_id", "night"),
)

attempts = sa.Table(
    "attempts",
    metadata,
    sa.Column("result_run_id", Text, sa.ForeignKey("result_runs.id"), primary_key=True),
    sa.Column("case_id", Text, primary_key=True),
    sa.Column("trial", sa.Integer, primary_key=True),
    sa.Column("success", sa.Boolean),  # null: undecided
    sa.Column("why", Text, nullable=False),  # masked
    sa.Column("agent_failed", sa.Boolean, nullable=False),  # it gave no answer to grade
    sa.Column("open_ended", sa.Boolean, nullable=False),
    sa.Column("category", Text),
    sa.Column("case_hash", Text),  # tells whether another version's case of this id is the same case
    sa.Column("conversation_id", Text),
    sa.Column("trace_ids", Json),  # one for each answered turn
    sa.Column("tokens", sa.BigInteger),
    sa.Column("cost_usd", sa.Double),
    sa.Column("latency_ms", sa.Double),
)

# Each request to the agent, noted before it is sent, so that even a crash leaves its trace findable.
agent_calls = sa.Table(
    "agent_calls",
    metadata,
    sa.Column("id", Text, primary_key=True),  # sent as the request id, and as the trace id of traceparent
    sa.Column("result_run_id", Text, sa.ForeignKey("result_runs.id"), nullable=False, index=True),
    sa.Column("conversation_id", Text, nullable=False),
    sa.Column("turn_number", sa.Integer, nullable=False),
    sa.Column("question", Text, nullable=False),  # this and the expectations: as the case's author wrote them
    sa.Column("expectations", Json, nullable=False),
    sa.Column("started_ms", sa.BigInteger, nullable=False),
    sa.Column("ended_ms", sa.BigInteger),
    sa.Column("named_trace_id", Text),  # what the reply said
    # The answered turn is kept here only if it holds nothing to mask. Otherwise it is a trace in MLflow.
    sa.Column("turn", Json),
    sa.Column("turn_trace_id", Text),
    sa.Column("agent_trace_id", Text),
    sa.Column("scored_trace_id", Text, unique=True),
)
