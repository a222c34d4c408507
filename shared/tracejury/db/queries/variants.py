"""What is declared before a run: the variant's spec, the target and the hypothesis."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import sqlalchemy as sa

from tracejury.db.tables.attempts import result_runs
from tracejury.db.tables.ledger import declarations
from tracejury.errors import BadInput


@dataclass(frozen=True)
class Declaration:
    target: str = "success"
    margin: float = 0.05  # the loss of success that a lower cost may bring
    hypothesis: str | None = None
    variant_id: str | None = None
    spec: dict[str, Any] | None = None


def require_same_content(connection: sa.Connection, label: str, declared: Declaration) -> None:
    if declared.variant_id is None:
        return
    others = sa.select(declarations.c.variant_id, declarations.c.spec).join(result_runs)
    others = others.where(result_runs.c.variant == label, declarations.c.variant_id != declared.variant_id)
    if taken := connection.execute(others.limit(1)).first():
        changed = ", ".join(differing(taken.spec, declared.spec or {})[:5]) or "a value"
        raise BadInput(
            f"The label {label!r} belongs to variant {taken.variant_id}, and this spec differs from it "
            f"in {changed}: give the changed variant a label of its own."
        )


def differing(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    """The names of settings. By their spelling, since Python takes 1 and true for equal."""
    names = dict.fromkeys([*before, *after])
    return [name for name in names if repr(before.get(name, ...)) != repr(after.get(name, ...))]


def declare(connection: sa.Connection, result_run_id: str, label: str, declared: Declaration) -> None:
    require_same_content(connection, label, declared)
    connection.execute(declarations.insert().values(result_run_id=result_run_id, **asdict(declared)))


def declaration_of(connection: sa.Connection, result_run_id: str) -> Declaration:
    columns = (declarations.c[each.name] for each in fields(Declaration))
    row = connection.execute(sa.select(*columns).where(declarations.c.result_run_id == result_run_id)).first()
    return Declaration(*row) if row else Declaration()
