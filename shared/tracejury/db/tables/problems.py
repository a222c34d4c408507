"""Problems and their answers. They hold no text of a trace: a title quotes that when it is shown."""

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Serial, Text, metadata

# Never deleted, so that an id means one cause for good.
problems = sa.Table(
    "problems",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("experiment_id", Text, sa.ForeignKey("experiments.id"), nullable=False),
    sa.Column("cause_hash", Text, nullable=False),
    sa.Column("kind", Text, nullable=False),
    sa.Column("scorer", Text, nullable=False),  # or what stands in its place for crashes and dislikes
    sa.Column("origin", Text, nullable=False),  # the tool, step, rule or kind of data
    sa.Column("category", Text),  # null: the scorer's
    # The rest is what people decided.
    sa.Column("name", Text),  # masked
    sa.Column("owner", Text),
    sa.Column("status", Text),  # resolved or ignored; null is open
    sa.Column("resolved_at", Instant),
    sa.Column("merged_into", Serial, sa.ForeignKey("problems.id")),  # which is not itself merged
    sa.Column("changed_by", Text),
    sa.Column("changed_at", Instant),
    sa.UniqueConstraint("experiment_id", "cause_hash"),
)

# No foreign key to `traces`: a dislike counts before its trace is fetched.
problem_answers = sa.Table(
    "problem_answers",
    metadata,
    sa.Column("trace_id", Text, primary_key=True),
    sa.Column("scorer", Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),  # one verdict may show several causes
    sa.Column("problem_id", Serial, sa.ForeignKey("problems.id")),  # as before any merge; null: a straggler
    sa.Column("experiment_id", Text, nullable=False),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("started_ms", sa.BigInteger, nullable=False),
    sa.Column("read_hash", Text, nullable=False),  # tells whether the verdict is still the one that was read
    sa.Column("fit", sa.Double),  # how like its group a free text is; null until it has been compared
    sa.Index(None, "experiment_id", "day"),
    sa.Index(None, "experiment_id", "fit"),
    sa.Index(None, "problem_id", "started_ms"),
)

# Answers whose failures, dislikes or reviews have changed since they were filed. The migration's triggers add
# them, so filing costs what has changed and not what a day holds.
unfiled = sa.Table(
    "unfiled",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("experiment_id", Text, nullable=False),
    sa.Column("trace_id", Text, nullable=False),
    sa.Index(None, "experiment_id", "id"),
    info={"derived": True},
)

# Embeddings of masked text. Text can be guessed from its vector, so each place of a text has a row that goes
# with it.
text_vectors = sa.Table(
    "text_vectors",
    metadata,
    sa.Column("trace_id", Text, primary_key=True),  # empty for a sentence of our own
    sa.Column("scorer", Text, primary_key=True),  # whose reason it is; empty for the question
    sa.Column("user", Text),  # who gave a dislike's reason
    sa.Column("text_hash", Text, nullable=False, index=True),  # of the model and the text
    sa.Column("vector", sa.LargeBinary),  # null: asked for; empty: the model refuses this text
    sa.Column("asked_until", Instant, nullable=False),  # until then, no other process asks for it
    info={"derived": True},
)
