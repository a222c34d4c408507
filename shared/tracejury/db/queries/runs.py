"""Runs: one for each time that traces were put before the scorers."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import date

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries.accounting import Accounting
from tracejury.db.states import LIVE, Redo, Traffic
from tracejury.db.tables.scoring import fetches, listings, runs
from tracejury.errors import Unavailable

HOLD_SECONDS = 10
_DAY_IS_COMPLETE = sa.exists().where(
    fetches.c.experiment_id == runs.c.experiment_id,
    fetches.c.day == runs.c.day,
    fetches.c.complete_at.is_not(None),
)
# More traces may join such a run, so it does not end when its queue runs dry.
IS_OPEN = sa.exists().where(listings.c.run_id == runs.c.id) | ((runs.c.trigger == LIVE) & ~_DAY_IS_COMPLETE)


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
    setup_id: str | None = None


def recorded_kind(kind: str | None, trigger: str) -> str:
    """The kind to store. Only the schedule makes a daily run, so that manual ones stay out of trends."""
    if kind in (None, "daily"):
        return "daily" if trigger == "periodic" else "manual"
    return "manual" if kind == LIVE else str(kind)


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


def hold(
    connection: sa.Connection,
    run_ids: Collection[str],
    seconds: float = HOLD_SECONDS,
    holder: str | None = None,
) -> bool:
    """Says that a command still works on these runs, so that no other takes them over.

    A run that has a holder is held by that one alone. Returns whether any run is held.
    """
    mine = runs.c.id.in_(run_ids) & runs.c.holder.is_not_distinct_from(holder)
    return connection.execute(runs.update().where(mine).values(held_until=time.time() + seconds)).rowcount > 0


def take_over(connection: sa.Connection, run_id: str, holder: str) -> bool:
    """Makes `holder` the run's only one. False while another's hold lasts."""
    free = sa.func.coalesce(runs.c.held_until, 0) <= time.time()
    connection.execute(runs.update().where(runs.c.id == run_id, free).values(holder=holder))
    return hold(connection, [run_id], holder=holder)


@asynccontextmanager
async def holding(db: Database, run_ids: Collection[str], holder: str | None = None) -> AsyncIterator[None]:
    """Renews the hold until the block ends, and then lets it go."""

    async def renew() -> None:
        while True:
            await asyncio.sleep(HOLD_SECONDS / 10)
            with suppress(Unavailable):
                await db.writing(hold, run_ids, holder=holder)

    renewing = asyncio.create_task(renew())
    try:
        yield
    finally:
        renewing.cancel()
        with suppress(Unavailable), db.write() as connection:
            hold(connection, run_ids, 0, holder)


async def outlast_holds(db: Database, which: sa.ColumnElement[bool]) -> None:
    """Waits until each selected run's hold is renewed or has lapsed, which tells a killed command's."""

    def holds(connection: sa.Connection) -> set[object]:
        held = sa.select(runs.c.id, runs.c.held_until).where(which, runs.c.held_until > time.time())
        return set(connection.execute(held))

    doubtful = await db.reading(holds)
    while doubtful:
        await asyncio.sleep(0.2)
        doubtful &= await db.reading(holds)
