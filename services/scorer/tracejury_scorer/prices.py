"""The prices of each run, kept so that a later price list changes no result."""

import sqlalchemy as sa

from tracejury.db.database import upsert
from tracejury.db.tables.metrics import price_snapshots, run_prices
from tracejury.scorers.prices import Snapshot


def pin(connection: sa.Connection, run_id: str, offered: Snapshot) -> str:
    """The id of the run's snapshot. The first that is offered holds for all of its traces."""
    row = {"id": offered.id, "dated": offered.date, "models": offered.model_dump()["models"]}
    connection.execute(upsert(connection, price_snapshots).values(row).on_conflict_do_nothing())
    mine = upsert(connection, run_prices).values(run_id=run_id, snapshot_id=offered.id)
    connection.execute(mine.on_conflict_do_nothing())
    return str(connection.scalar(sa.select(run_prices.c.snapshot_id).where(run_prices.c.run_id == run_id)))


def load(connection: sa.Connection, snapshot_id: str) -> Snapshot:
    row = connection.execute(price_snapshots.select().where(price_snapshots.c.id == snapshot_id)).one()
    return Snapshot(date=row.dated, models=row.models)
