"""What is declared before a run, and the append-only ledger."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_REFUSAL = "'the ledger is append-only: add an entry that supersedes this one'"
_APPEND_ONLY = {
    "sqlite": [
        f"CREATE TRIGGER ledger_no_update BEFORE UPDATE ON ledger BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END",
        f"CREATE TRIGGER ledger_no_delete BEFORE DELETE ON ledger BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END",
        # INSERT OR REPLACE would delete a row without firing the trigger above.
        "CREATE TRIGGER ledger_no_replace BEFORE INSERT ON ledger "
        "WHEN EXISTS (SELECT 1 FROM ledger WHERE id = NEW.id) BEGIN SELECT RAISE(IGNORE); END",
    ],
    "postgresql": [
        "CREATE FUNCTION ledger_append_only() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = {_REFUSAL}; END $$",
        "CREATE TRIGGER ledger_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger "
        "FOR EACH STATEMENT EXECUTE FUNCTION ledger_append_only()",
    ],
}


def upgrade() -> None:
    op.create_table(
        "declarations",
        sa.Column("result_run_id", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("margin", sa.Double(), nullable=False),
        sa.Column("hypothesis", sa.Text(), nullable=True),
        sa.Column("variant_id", sa.Text(), nullable=True),
        sa.Column("spec", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(
            ["result_run_id"],
            ["result_runs.id"],
            name=op.f("fk_declarations_result_run_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("result_run_id", name=op.f("pk_declarations")),
    )
    op.create_table(
        "ledger",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("hypothesis", sa.Text(), nullable=True),
        sa.Column("run_a", sa.Text(), nullable=False),
        sa.Column("run_b", sa.Text(), nullable=False),
        sa.Column("decision", sa.Text(), nullable=False),
        sa.Column("comparison", sa.JSON(), nullable=False),
        sa.Column("supersedes", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["run_a"], ["result_runs.id"], name=op.f("fk_ledger_run_a")),
        sa.ForeignKeyConstraint(["run_b"], ["result_runs.id"], name=op.f("fk_ledger_run_b")),
        sa.ForeignKeyConstraint(["supersedes"], ["ledger.id"], name=op.f("fk_ledger_supersedes")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_ledger")),
    )
    for statement in _APPEND_ONLY[op.get_bind().dialect.name]:
        op.execute(statement)
