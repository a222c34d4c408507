"""What has been forgotten, and which key the stored tokens were made with."""

import sqlalchemy as sa

from tracejury.db.tables.base import Instant, Text, metadata

# What must not be stored again. `tracejury.erasure.marks` says what each kind means.
erasures = sa.Table(
    "erasures",
    metadata,
    sa.Column("kind", Text, primary_key=True),
    sa.Column("key", Text, primary_key=True),  # an id or a hash, never text
    sa.Column("experiment_id", Text, primary_key=True),  # empty: every experiment
    # It holds for traces that started between these two.
    sa.Column("since_ms", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("until_ms", sa.BigInteger, nullable=False),
    sa.Column("erased_at", Instant, nullable=False),
)

# One row. A backup has the fingerprint in its manifest instead.
mask_keys = sa.Table(
    "mask_keys",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("fingerprint", Text, nullable=False),
    info={"derived": True},
)
