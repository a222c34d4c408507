"""How far the fetch of a day has got. Fetches that ask for the same share one row, and so one run."""

import time
import uuid
from typing import Any

import sqlalchemy as sa

from tracejury.db.database import upsert
from tracejury.db.queries.accounting import Accounting
from tracejury.db.states import Redo
from tracejury.db.tables.scoring import fetches, listings, runs
from tracejury.messaging import work
from tracejury.messaging.events import DayUpdated
from tracejury.messaging.work import Priority
from tracejury.service.setups import order_under
from tracejury_fetcher.recording import live_run
from tracejury_fetcher.selection import FetchOrder, strength

Listing = sa.Row[Any]


def join(connection: sa.Connection, order: FetchOrder, end_ms: int, asked_at: float) -> Listing:
    """The listing that another fetch has begun, whether that one still runs or was killed, or a new one."""
    now = time.time()
    start = {
        "id": uuid.uuid4().hex,
        "started_at": now,
        "moved_at": now,
        "reached_ms": end_ms - 1,
        "seen": [],
        "left_out": Accounting().as_json(),
    }
    same = _of_day(order) & listings.c.setup_id.in_(order.setup.also)
    for each in connection.execute(listings.select().where(same).order_by(listings.c.started_at)).all():
        if (each.rules, each.at_most) == (order.rules, order.limit) and _covers(each.redo, order.redo):
            # One that began before the day's end lacks the newest traces, so it begins again, in its run.
            is_current = each.started_at >= min(asked_at, end_ms / 1000)
            return each if is_current else move(connection, each, **start)
    asked = {"setup_id": order.setup.id, "redo": order.redo, "rules": order.rules, "at_most": order.limit}
    row = {"experiment_id": order.experiment.id, "day": order.day, "queued": 0, **asked, **start}
    row["run_id"] = continue_live_run(connection, order, has_ended=now * 1000 >= end_ms)
    return connection.execute(listings.insert().values(row).returning(listings)).one()


def continue_live_run(connection: sa.Connection, order: FetchOrder, has_ended: bool) -> str | None:
    """Takes up the day's live run, unless the order asks for something that the run does not stand for."""
    run = live_run(connection, order)
    is_plain = order.limit is None and order.rules is None and order.redo != Redo.ALL
    if not (run and run.is_open and is_plain and _covers(order.redo, run.redo)):
        return None
    same_settings = run.setup_id in order.setup.also
    if not (same_settings or has_ended):  # a trial must not send the live traffic to its own judge
        return None
    order_under(connection, order.setup)
    setup_id = run.setup_id if same_settings else order.setup.id
    connection.execute(runs.update().where(runs.c.id == run.id).values(redo=order.redo, setup_id=setup_id))
    return str(run.id)


def reread(connection: sa.Connection, listing: Listing) -> Listing | None:
    """None if another fetch has ended it, or begun it again."""
    return connection.execute(listings.select().where(listings.c.id == listing.id)).first()


def move(connection: sa.Connection, listing: Listing, **values: object) -> Listing:
    this = listings.update().where(listings.c.id == listing.id).returning(listings)
    return connection.execute(this.values({"moved_at": time.time(), **values})).one()


def end(connection: sa.Connection, order: FetchOrder, listing: Listing, end_ms: int) -> None:
    """From here on the run can finish, and with it the day, its live run and its digest."""
    ended = listings.c.id == listing.id
    if order.limit is None:  # nothing is left for those that killed fetches abandoned
        ended |= _of_day(order) & (listings.c.moved_at < listing.started_at)
    connection.execute(listings.delete().where(ended))
    whole = order.limit is None and listing.started_at * 1000 >= end_ms
    insert = upsert(connection, fetches).values(
        experiment_id=order.experiment.id,
        day=order.day,
        fetched_at=listing.started_at,
        complete_at=listing.started_at if whole else None,
    )
    first_complete = sa.func.coalesce(fetches.c.complete_at, insert.excluded.complete_at)
    connection.execute(
        insert.on_conflict_do_update(
            index_elements=["experiment_id", "day"],
            set_={"fetched_at": listing.started_at, "complete_at": first_complete},
        )
    )
    work.add(connection, [DayUpdated(day=order.day, experiment_id=order.experiment.id)], Priority.URGENT)


def _of_day(order: FetchOrder) -> sa.ColumnElement[bool]:
    return (listings.c.experiment_id == order.experiment.id) & (listings.c.day == order.day)


def _covers(redo: str, other: str) -> bool:
    return strength(redo) >= strength(other)
