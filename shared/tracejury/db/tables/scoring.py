"""Traces, runs, verdicts, and the work that is still owed."""

from typing import Any

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Json, Serial, Text, metadata

experiments = sa.Table(
    "experiments",
    metadata,
    sa.Column("id", Text, primary_key=True),  # MLflow's
    sa.Column("name", Text, nullable=False),
    sa.Column("created_ms", sa.BigInteger),  # tells one server's experiment 1 from another's
    sa.Column("ui_url", Text),
    # As the latest fetch had them.
    sa.Column("project", Text),  # its working directory
    sa.Column("timezone", Text),
    sa.Column("webhook_hash", Text),  # keyed
    sa.Column("retention_days", sa.Integer),
    # Rises with each erasure, so that what was read before one is not stored after it.
    sa.Column("erasures", sa.Integer, nullable=False, server_default="0"),
)

# One experiment's scoring settings. Only a process that has the same ones does the work ordered under them.
setups = sa.Table(
    "setups",
    metadata,
    sa.Column("id", Text, primary_key=True),  # a keyed hash, so that no secret is stored
    sa.Column("project", Text, nullable=False),  # the working directory of the last command that ordered work
    sa.Column("judge_model", Text),
    sa.Column("judge_id", Text, nullable=False),
    sa.Column("ordered_at", Instant, nullable=False),  # when that was
    sa.Column("first_seen_at", Instant, nullable=False),
    sa.Column("served_until", Instant, nullable=False),  # renewed while such a process scores
)

# The latest listing of each day.
fetches = sa.Table(
    "fetches",
    metadata,
    sa.Column("experiment_id", Text, sa.ForeignKey("experiments.id"), primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("fetched_at", Instant, nullable=False),
    sa.Column("complete_at", Instant),  # the first fetch with no limit after the day had ended
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", Text, primary_key=True),  # MLflow's
    sa.Column("experiment_id", Text, sa.ForeignKey("experiments.id"), nullable=False),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("name", Text, nullable=False),
    sa.Column("traffic", Text, nullable=False),
    sa.Column("kind", Text, nullable=False),
    sa.Column("trigger", Text, nullable=False),
    sa.Column("redo", Text, nullable=False),
    sa.Column("setup_id", Text),  # under which its remaining work is done
    sa.Column("rules", Json),  # null: the replica's own
    sa.Column("queued", sa.Integer, nullable=False),
    sa.Column("priority", sa.Integer, nullable=False),
    sa.Column("left_out", Json, nullable=False),  # the accounting of the day's other traces
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("held_until", Instant),  # renewed while a command waits for this run
    sa.Column("holder", Text),  # the one command that may write a golden run's results
    sa.Column("revision", sa.Integer, nullable=False),  # rises when traces are queued again
    sa.Column("summarised", sa.Integer, nullable=False),  # the revision that MLflow's run shows
    sa.Index(None, "experiment_id", "day"),
)

# A fetch that has not reached the end of its day. It lists newest first, and deletes this row at the end.
listings = sa.Table(
    "listings",
    metadata,
    sa.Column("id", Text, primary_key=True),
    sa.Column("experiment_id", Text, sa.ForeignKey("experiments.id"), nullable=False),
    sa.Column("day", sa.Date, nullable=False),
    # What was asked for.
    sa.Column("setup_id", Text, nullable=False),
    sa.Column("redo", Text, nullable=False),
    sa.Column("rules", Json),
    sa.Column("at_most", sa.Integer),
    # How far it has got.
    sa.Column("run_id", Text, sa.ForeignKey("runs.id")),  # null until a trace needs scoring
    sa.Column("started_at", Instant, nullable=False),
    sa.Column("moved_at", Instant, nullable=False),
    sa.Column("reached_ms", sa.BigInteger, nullable=False),  # traces that started later are recorded
    sa.Column("seen", Json, nullable=False),  # ids of recorded traces that MLflow may list once more
    sa.Column("queued", sa.Integer, nullable=False),
    sa.Column("left_out", Json, nullable=False),
)

# How far the live fetcher has followed each experiment.
cursors = sa.Table(
    "cursors",
    metadata,
    sa.Column("experiment_id", Text, sa.ForeignKey("experiments.id"), primary_key=True),
    sa.Column("since_ms", sa.BigInteger, nullable=False, default=0),  # earlier traces are left to fetches
    # Every trace that MLflow had at this instant is in `traces`, apart from late ones.
    sa.Column("listed_until_ms", sa.BigInteger, nullable=False),
    sa.Column("polled_at", Instant, nullable=False),  # the last successful listing; 0 before the first
    sa.Column("looked_back", Json),  # how far each search for late traces has got
    sa.Column("holder", Text),  # the one replica that polls
    sa.Column("held_until", Instant),
)

traces = sa.Table(
    "traces",
    metadata,
    sa.Column("id", Text, primary_key=True),  # MLflow's
    sa.Column("experiment_id", Text, sa.ForeignKey("experiments.id"), nullable=False),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("started_ms", sa.BigInteger, nullable=False),
    sa.Column("size_bytes", sa.BigInteger),
    sa.Column("source_state", Text, nullable=False),  # MLflow's: OK, ERROR or IN_PROGRESS
    sa.Column("traffic", Text, nullable=False),
    sa.Column("state", Text, nullable=False),
    sa.Column("reason", Text),
    sa.Column("detail", Text),
    sa.Column("run_id", Text, sa.ForeignKey("runs.id")),  # the last run that queued it
    sa.Column("reader_version", Text),  # how it was read, so that a skip is looked at again after a change
    sa.Column("errored_rounds", sa.Integer, nullable=False, server_default="0"),
    sa.Column("retry_at", Instant),
    sa.Column("conversation_id", Text),
    sa.Column("turn_number", sa.Integer),
    sa.Column("user_hash", Text),  # who asked, so that `forget` finds it after its text has expired
    sa.Column("first_seen_at", Instant, nullable=False),
    sa.Column("ordered_by", Text),  # an earlier run that asked for more to be redone, and did not finish it
    sa.Column("overridden", sa.Integer, nullable=False, server_default="0"),  # other programs' assessments
    # False for a trace that was not read, was read by 0.1.0, or was erased: it may have had any tag.
    sa.Column("tags_known", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Index(None, "experiment_id", "day", "started_ms"),
    sa.Index(None, "run_id", "state"),
    sa.Index(None, "state", "retry_at"),
    sa.Index(None, "conversation_id"),
)

# Each trace's tags and metadata, masked, and its model. Write them with `queries.tags.save`.
trace_tags = sa.Table(
    "trace_tags",
    metadata,
    sa.Column("trace_id", Text, sa.ForeignKey("traces.id"), primary_key=True),
    sa.Column("name", Text, primary_key=True),
    sa.Column("value", Text, nullable=False),
    sa.Index(None, "name", "value"),
)

# Masked text, apart from the accounting so that it can expire.
turns = sa.Table(
    "turns",
    metadata,
    sa.Column("trace_id", Text, sa.ForeignKey("traces.id"), primary_key=True),
    sa.Column("question", Text, nullable=False),
    sa.Column("answer", Text, nullable=False),
    sa.Column("context", Json, nullable=False),  # the rest of the Turn, long values shortened
    sa.Column("read_at", Instant),  # set when it was read again after it had expired
)


def _verdict_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("version", Text, nullable=False),
        sa.Column("kind", Text, nullable=False),
        sa.Column("status", Text),
        sa.Column("value", sa.Double),
        sa.Column("reason", Text, nullable=False),
        sa.Column("judge_model", Text),
        sa.Column("run_id", Text),
        sa.Column("scored_at", Instant, nullable=False),
        sa.Column("label", Text),
    ]


# The one current verdict of each trace and scorer. Every figure is counted from here.
verdicts = sa.Table(
    "verdicts",
    metadata,
    sa.Column("trace_id", Text, sa.ForeignKey("traces.id"), primary_key=True),
    sa.Column("scorer", Text, primary_key=True),
    *_verdict_columns(),
    sa.Column("details", Json),
    sa.Column("withheld", sa.Boolean, nullable=False, server_default=sa.false()),  # from MLflow
    sa.Column("conversation_hash", Text),  # set if it is on the whole conversation: of the turns judged
)

# Replaced and retracted verdicts: kept, never counted.
verdict_history = sa.Table(
    "verdict_history",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("trace_id", Text, sa.ForeignKey("traces.id"), nullable=False, index=True),
    sa.Column("scorer", Text, nullable=False),
    *_verdict_columns(),
)

# An event stays here from the commit that causes it until the commit of its effect.
work = sa.Table(
    "work",
    metadata,
    sa.Column("key", Text, primary_key=True),  # first, so that no query reads a whole topic by this index
    sa.Column("topic", Text, primary_key=True),
    sa.Column("event", Json, nullable=False),
    sa.Column("priority", sa.Integer, nullable=False),
    sa.Column("position", sa.BigInteger, nullable=False),  # publishing order within a priority
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("due_at", Instant, nullable=False),
    sa.Column("published_at", Instant),
    sa.Column("lease", Text),
    sa.Column("leased_until", Instant, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("error", Text),
    sa.Index(None, "topic", "priority", "position"),
    sa.Index("ix_work_unpublished", "published_at", "priority", "position"),
    sa.Index(None, "lease"),
)
