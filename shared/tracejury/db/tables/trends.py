"""Each day's figures, rolled up so that a page need not read every verdict. These tables can be rebuilt."""

import sqlalchemy as sa

from tracejury.db.tables.base import Json, Text, metadata

# Kept by the migration's triggers: a commit that touches a trace, its verdicts or its tool calls changes the
# sum of its day's stamps. Each connection has a row of its own, so writers never wait for each other.
# `tracejury.erasure.rollups` has one too.
day_changes = sa.Table(
    "day_changes",
    metadata,
    sa.Column("experiment_id", Text, primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("writer", sa.Integer, primary_key=True),
    sa.Column("stamp", sa.BigInteger, nullable=False),
    info={"derived": True},
)

day_figures = sa.Table(
    "day_figures",
    metadata,
    sa.Column("experiment_id", Text, primary_key=True),
    sa.Column("stream", Text, primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("stamp", sa.BigInteger, nullable=False),  # the row holds only while the day's sum is this
    sa.Column("figures", Json, nullable=False),
    info={"derived": True},
)

# A day's real traffic with a row for each trace, as two Arrow tables. It is stamped like `day_figures`.
day_answers = sa.Table(
    "day_answers",
    metadata,
    sa.Column("experiment_id", Text, primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("stamp", sa.BigInteger, nullable=False),
    sa.Column("tags", sa.LargeBinary, nullable=False),
    sa.Column("verdicts", sa.LargeBinary, nullable=False),
    info={"derived": True},
)
