"""Limits for each judge, beginning with the day's spend of the one row for all."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    limits = op.create_table(
        "judge_limits",
        sa.Column("judge", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("judge", name=op.f("pk_judge_limits")),
    )
    old = json.loads(op.get_bind().scalar(sa.text("SELECT state FROM judge_gate")) or "{}")
    if replicas := old.get("replicas", {}).values():
        # The old row names neither its judge nor its zone, but its last use lies within its day.
        last_use = int(max(each["seen_at"] for each in replicas))
        usd = old["spent_usd"] + sum(sum(each["calls"].values()) for each in replicas)
        op.bulk_insert(limits, [{"judge": "", "state": json.dumps({"spent": {last_use: usd}})}])
