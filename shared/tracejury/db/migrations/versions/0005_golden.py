"""Golden sets."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "golden_sets",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("changed_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_golden_sets")),
    )
    op.create_table(
        "golden_drafts",
        sa.Column("set_name", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("body", sa.JSON(), nullable=False),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["set_name"], ["golden_sets.name"], name=op.f("fk_golden_drafts_set_name")),
        sa.PrimaryKeyConstraint("set_name", "id", name=op.f("pk_golden_drafts")),
    )
    op.create_table(
        "golden_versions",
        sa.Column("set_name", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("rules", sa.JSON(), nullable=True),
        sa.Column("file", sa.Text(), nullable=True),
        sa.Column("published_by", sa.Text(), nullable=True),
        sa.Column("published_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["set_name"], ["golden_sets.name"], name=op.f("fk_golden_versions_set_name")),
        sa.PrimaryKeyConstraint("set_name", "number", name=op.f("pk_golden_versions")),
    )
    op.create_table(
        "golden_cases",
        sa.Column("set_name", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("expectations", sa.JSON(), nullable=False),
        sa.Column("category", sa.Text(), nullable=True),
        sa.Column("grader", sa.Text(), nullable=True),
        sa.Column("conversation", sa.Text(), nullable=True),
        sa.Column("turn", sa.Integer(), nullable=True),
        sa.Column("origin", sa.Text(), nullable=True),
        sa.Column("approved_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["set_name", "number"],
            ["golden_versions.set_name", "golden_versions.number"],
            name=op.f("fk_golden_cases_set_name"),
        ),
        sa.PrimaryKeyConstraint("set_name", "number", "id", name=op.f("pk_golden_cases")),
    )
