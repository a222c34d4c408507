"""Problems, and their answers."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "problems",
        sa.Column("id", _SERIAL, nullable=False),
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("cause_hash", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("scorer", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("category", sa.Text()),
        sa.Column("name", sa.Text()),
        sa.Column("owner", sa.Text()),
        sa.Column("status", sa.Text()),
        sa.Column("resolved_at", sa.Double()),
        sa.Column("merged_into", _SERIAL),
        sa.Column("changed_by", sa.Text()),
        sa.Column("changed_at", sa.Double()),
        sa.ForeignKeyConstraint(
            ["experiment_id"], ["experiments.id"], name=op.f("fk_problems_experiment_id")
        ),
        sa.ForeignKeyConstraint(["merged_into"], ["problems.id"], name=op.f("fk_problems_merged_into")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_problems")),
        sa.UniqueConstraint("experiment_id", "cause_hash", name=op.f("uq_problems_experiment_id_cause_hash")),
    )
    op.create_table(
        "problem_answers",
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("scorer", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("problem_id", _SERIAL),
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("started_ms", sa.BigInteger(), nullable=False),
        sa.Column("read_hash", sa.Text(), nullable=False),
        sa.Column("fit", sa.Double()),
        sa.ForeignKeyConstraint(["problem_id"], ["problems.id"], name=op.f("fk_problem_answers_problem_id")),
        sa.PrimaryKeyConstraint("trace_id", "scorer", "position", name=op.f("pk_problem_answers")),
    )
    for columns in (["experiment_id", "day"], ["problem_id", "started_ms"]):
        op.create_index(op.f(f"ix_problem_answers_{'_'.join(columns)}"), "problem_answers", columns)
    op.create_table(
        "problem_days",
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("read_hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("experiment_id", "day", name=op.f("pk_problem_days")),
    )
