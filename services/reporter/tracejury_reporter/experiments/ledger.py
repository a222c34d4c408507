"""The ledger of comparisons. An entry is never changed; a later one can supersede it."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.db.tables.ledger import ledger
from tracejury.errors import BadInput


@dataclass(frozen=True)
class Entry:
    id: int
    created_at: float
    author: str
    hypothesis: str | None
    run_a: str
    run_b: str
    decision: str
    comparison: dict[str, Any]
    supersedes: int | None
    superseded_by: int | None


class Appended(NamedTuple):
    entry: Entry
    is_new: bool


def entries(connection: sa.Connection, *which: sa.ColumnElement[bool]) -> list[Entry]:
    """Oldest first."""
    later = ledger.alias()
    query = sa.select(ledger, later.c.id).outerjoin(later, later.c.supersedes == ledger.c.id)
    return [Entry(*row) for row in connection.execute(query.where(*which).order_by(ledger.c.id))]


def load_entry(connection: sa.Connection, number: int) -> Entry:
    found = entries(connection, ledger.c.id == number) if 0 < number < 2**31 else []
    if not found:
        raise BadInput(f"The ledger has no entry {number}: `tracejury ledger` lists them.")
    return found[0]


def append(
    connection: sa.Connection,
    comparison: dict[str, Any],
    author: str,
    hypothesis: str | None = None,
    supersedes: int | None = None,
) -> Appended:
    """Adds nothing if the same question about the same runs already has this answer."""
    if connection.dialect.name == "postgresql":  # SQLite has one writer anyway
        connection.exec_driver_sql("LOCK TABLE ledger IN EXCLUSIVE MODE")
    runs = {"run_a": comparison["a"]["run_id"], "run_b": comparison["b"]["run_id"]}
    for known in reversed(entries(connection, *(ledger.c[name] == run for name, run in runs.items()))):
        same = all(
            known.comparison[key] == comparison[key] for key in ("target", "margin", "decision", "doubts")
        )
        if same and hypothesis in (None, known.hypothesis) and supersedes in (None, known.supersedes):
            return Appended(known, is_new=False)
    if supersedes is not None and (later := load_entry(connection, supersedes).superseded_by):
        raise BadInput(f"Entry {supersedes} is already superseded by entry {later}: supersede that one.")
    number = (connection.scalar(sa.select(sa.func.max(ledger.c.id))) or 0) + 1
    connection.execute(
        ledger.insert().values(
            id=number,
            created_at=time.time(),
            author=author,
            hypothesis=hypothesis,
            decision=comparison["decision"],
            comparison=comparison,
            supersedes=supersedes,
            **runs,
        )
    )
    return Appended(load_entry(connection, number), is_new=True)
