"""What the replicas share about the judge: remembered replies, spend and limits."""

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Json, Text, metadata

# Valid replies only, masked.
judge_replies = sa.Table(
    "judge_replies",
    metadata,
    sa.Column("key", Text, primary_key=True),  # the judge, and a hash of the scorer's version and request
    sa.Column("reply", Json, nullable=False),
    sa.Column("created_at", Instant, nullable=False, index=True),
)

judge_spend = sa.Table(
    "judge_spend",
    metadata,
    sa.Column("run_id", Text, primary_key=True),  # empty outside a run
    sa.Column("paid_on", sa.Date, primary_key=True),
    sa.Column("model", Text, primary_key=True),
    sa.Column("calls", sa.BigInteger, nullable=False),
    sa.Column("prompt_tokens", sa.BigInteger, nullable=False),
    sa.Column("completion_tokens", sa.BigInteger, nullable=False),
    sa.Column("cost_usd", sa.Double),  # null once the price of any call is unknown
)

# A row for each judge, which replicas lock in turn: calls in flight, the pace, and the last day's spend.
judge_limits = sa.Table(
    "judge_limits",
    metadata,
    sa.Column("judge", Text, primary_key=True),  # empty for 0.1.0's spend, with which each judge begins
    sa.Column("state", Text, nullable=False),  # JSON
)

# The one row of limits that 0.1.0 stored. Only its migration reads it.
sa.Table(
    "judge_gate",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("state", Text, nullable=False),
)
