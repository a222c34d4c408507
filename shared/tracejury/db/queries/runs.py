"""Runs: one for each time that traces were put before the scorers."""

import time
from collections.abc import Collection
from dataclasses import asdict, dataclass, fields
from datetime import date

import sqlalchemy as sa

from tracejury.db.queries.accounting import Accounting
from tracejury.db.states import Redo, Traffic
from tracejury.db.tables.scoring import runs

HOLD_SECONDS = 10


@dataclass(frozen=True)
class Run:
    id: str  # MLflow's
    experiment_id: str
    day: date
    name: str
    traffic: Traffic
    kind: str
    trigger: str
    redo: Redo
    rules: list[str] | None
    priority: int


def recorded_kind(kind: str | None, trigger: str) -> str:
    """Only the schedule makes a daily run, so that manual ones stay out of run-by-run trends."""
    if kind in (None, "daily"):
        return "daily" if trigger == "periodic" else "manual"
    return str(kind)


def add_run(connection: sa.Connection, run: Run, queued: int, left_out: Accounting, held: bool) -> None:
    connection.execute(
        runs.insert().values(
            **asdict(run),
            queued=queued,
            left_out=left_out.as_json(),
            created_at=time.time(),
            held_until=time.time() + HOLD_SECONDS if held else None,
            revision=1,
            summarised=0,
        )
    )


def load_run(connection: sa.Connection, run_id: str) -> Run:
    columns = (runs.c[each.name] for each in fields(Run))
    return Run(*connection.execute(sa.select(*columns).where(runs.c.id == run_id)).one())


def hold(connection: sa.Connection, run_ids: Collection[str], seconds: float = HOLD_SECONDS) -> None:
    """Says that a command still waits for these runs, so that no other takes their traces over."""
    connection.execute(runs.update().where(runs.c.id.in_(run_ids)).values(held_until=time.time() + seconds))
