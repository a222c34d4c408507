"""The prices of each run, kept so that a later price list changes no result."""

import asyncio
from typing import Any

import sqlalchemy as sa

from tracejury.db.database import Database, upsert
from tracejury.db.states import Redo
from tracejury.db.tables.metrics import price_snapshots, run_prices, trace_metrics
from tracejury.scorers.prices import Snapshot


class PinnedPrices:
    def __init__(self, db: Database, offered: Snapshot) -> None:
        self._db, self._offered = db, offered
        self._snapshots = {offered.id: offered}
        self._pinned: dict[str, str] = {}  # by run
        self._pinning = asyncio.Lock()  # a run's first traces arrive together, and a snapshot is large

    async def for_trace(self, row: sa.Row[Any], scored_before: bool) -> Snapshot:
        """A trace keeps the prices that it was first scored by, unless everything is done again."""
        async with self._pinning:
            if row.run_id not in self._pinned:
                self._pinned[row.run_id] = await self._db.writing(pin, row.run_id, self._offered)
        chosen = self._pinned[row.run_id]
        if scored_before and row.redo != Redo.ALL:
            first = sa.select(trace_metrics.c.snapshot_id).where(trace_metrics.c.trace_id == row.id)
            chosen = await self._db.reading(lambda connection: connection.scalar(first)) or chosen
        if chosen not in self._snapshots:
            self._snapshots[chosen] = await self._db.reading(load, chosen)
        return self._snapshots[chosen]


def pin(connection: sa.Connection, run_id: str, offered: Snapshot) -> str:
    """The id of the run's snapshot. The first that is offered holds for all of its traces."""
    row = {
        "id": offered.id,
        "dated": offered.date,
        "models": offered.model_dump(mode="json", exclude_defaults=True)["models"],
    }
    connection.execute(upsert(connection, price_snapshots).values(row).on_conflict_do_nothing())
    mine = upsert(connection, run_prices).values(run_id=run_id, snapshot_id=offered.id)
    connection.execute(mine.on_conflict_do_nothing())
    return str(connection.scalar(sa.select(run_prices.c.snapshot_id).where(run_prices.c.run_id == run_id)))


def load(connection: sa.Connection, snapshot_id: str) -> Snapshot:
    row = connection.execute(price_snapshots.select().where(price_snapshots.c.id == snapshot_id)).one()
    return Snapshot(id=row.id, date=row.dated, models=row.models)
