"""A queue of the answers whose failures have changed, and embeddings of free text."""

from collections.abc import Iterator

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_QUEUE = "INSERT INTO unfiled (experiment_id, trace_id)"
_TRACED = f"{_QUEUE} SELECT experiment_id, id FROM traces WHERE id = {{row}}.trace_id"
_RATED = f"{_QUEUE} SELECT experiment_id, trace_id FROM rated_answers WHERE trace_id = {{row}}.trace_id"
_ROWS = {"INSERT": ["NEW"], "UPDATE": ["OLD", "NEW"], "DELETE": ["OLD"]}


def _changed(*columns: str) -> str:
    return " OR ".join(f"OLD.{each} <> NEW.{each}" for each in columns)


def _triggers() -> Iterator[tuple[str, str, str, str]]:
    """Table, event, condition and statement. An answer that passes and is not rated queues nothing."""
    for table, condition, statement in (
        ("verdicts", "{row}.status = 'failed'", _TRACED),
        ("crashes", "true", _TRACED),
        ("human_verdicts", "true", _TRACED),
        ("thumbs", "NOT {row}.liked", _RATED),
    ):
        for event, rows in _ROWS.items():
            when = " OR ".join(condition.format(row=each) for each in rows)
            yield table, event, when, statement.format(row=rows[-1])
    # A thumb may come before its trace, and the question after both.
    yield "traces", "INSERT", "true", _RATED.replace("{row}.trace_id", "NEW.id")
    yield "turns", "INSERT", "true", _RATED.format(row="NEW")
    moved = _changed("day", "traffic", "started_ms")
    yield "traces", "UPDATE", moved, f"{_QUEUE} VALUES (NEW.experiment_id, NEW.id)"
    yield "rated_answers", "UPDATE", _changed("day", "golden"), _RATED.format(row="NEW")


def upgrade() -> None:
    op.drop_table("problem_days")
    op.create_table(
        "unfiled",
        sa.Column("id", _SERIAL, nullable=False),
        sa.Column("experiment_id", sa.Text(), nullable=False),
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_unfiled")),
    )
    op.create_index(op.f("ix_unfiled_experiment_id_id"), "unfiled", ["experiment_id", "id"])
    op.create_index(op.f("ix_problem_answers_experiment_id_fit"), "problem_answers", ["experiment_id", "fit"])
    op.create_table(
        "text_vectors",
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("scorer", sa.Text(), nullable=False),
        sa.Column("user", sa.Text()),
        sa.Column("text_hash", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary()),
        sa.Column("asked_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "scorer", name=op.f("pk_text_vectors")),
    )
    op.create_index(op.f("ix_text_vectors_text_hash"), "text_vectors", ["text_hash"])
    op.execute(
        f"""{_QUEUE} SELECT experiment_id, id FROM traces WHERE id IN (
            SELECT trace_id FROM verdicts WHERE status = 'failed'
            UNION SELECT trace_id FROM crashes UNION SELECT trace_id FROM problem_answers
        ) ORDER BY started_ms"""
    )
    op.execute(f"{_QUEUE} SELECT experiment_id, trace_id FROM rated_answers")
    for table, event, when, statement in _triggers():
        name = f"unfile_{table}_{event.lower()}"
        trigger = f"CREATE TRIGGER {name} AFTER {event} ON {table} FOR EACH ROW WHEN ({when})"
        if op.get_bind().dialect.name == "sqlite":
            op.execute(f"{trigger} BEGIN {statement}; END")
        else:
            body = f"BEGIN {statement}; RETURN NULL; END"
            op.execute(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ {body} $$")
            op.execute(f"{trigger} EXECUTE FUNCTION {name}()")
