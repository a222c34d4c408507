"""What users said of answers. Users, reasons and conversation ids are masked."""

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Text, metadata

# What came in, through the API or from MLflow. Nothing is counted from here.
feedback = sa.Table(
    "feedback",
    metadata,
    sa.Column("id", Text, primary_key=True),  # MLflow's, for an assessment
    sa.Column("origin", Text, nullable=False),
    sa.Column("trace_id", Text, index=True),  # null until a conversation's turn is found
    sa.Column("conversation_id", Text),
    sa.Column("turn", sa.Integer),
    sa.Column("experiment", Text),  # where to look for the conversation; null is everywhere
    sa.Column("user", Text, nullable=False),
    sa.Column("liked", sa.Boolean),  # null: withdrawn
    sa.Column("reason", Text),
    sa.Column("given_at", Instant, nullable=False),
    sa.Column("state", Text, nullable=False),
    sa.Column("cause", Text),  # why it is not matched
    sa.Column("searched_on", Text),  # the MLflow server that its answer was last looked for on
    sa.Index(None, "state", "conversation_id"),
)

# Apart from `traces`, because a thumb counts before its trace is fetched.
rated_answers = sa.Table(
    "rated_answers",
    metadata,
    sa.Column("trace_id", Text, primary_key=True),
    sa.Column("experiment_id", Text, nullable=False),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("golden", sa.Boolean, nullable=False),
    sa.Column("read_at", Instant, nullable=False),  # an older reading of MLflow never replaces a newer one
    sa.Column("fingerprint", Text),  # of that reading, so that an unchanged trace costs no write
    sa.Column("ratings", sa.Integer),  # numbers in that reading which do not count, for want of a setting
    sa.Column("on_scale", sa.Boolean),  # it held a rating such as 4; false: a 0 or -1; null: neither
    sa.Index(None, "experiment_id", "day"),
)

# Each user's standing thumb on each answer. Read it through record.thumbs.CURRENT.
thumbs = sa.Table(
    "thumbs",
    metadata,
    sa.Column("trace_id", Text, sa.ForeignKey("rated_answers.trace_id"), primary_key=True),
    sa.Column("user", Text, primary_key=True),
    sa.Column("liked", sa.Boolean, nullable=False),
    sa.Column("reason", Text),
    sa.Column("given_at", Instant, nullable=False),
    sa.Column("recorded_at", Instant, nullable=False),  # since when it counts; a new reason does not move it
    sa.Column("category", Text),  # what its reason suggested, once that has expired or been erased
)
