"""Being a scorer replica until some traces are done, with a progress bar."""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import sqlalchemy as sa
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from tracejury.db.database import Database
from tracejury.db.queries.runs import HOLD_SECONDS, hold
from tracejury.db.states import State
from tracejury.db.tables.scoring import runs, traces, work
from tracejury.errors import Unavailable
from tracejury.messaging.bus import BusUnavailable
from tracejury.messaging.events import TraceQueued, VerdictsStored
from tracejury.service.runtime import Runtime, Service, Timer, running
from tracejury.threads import in_thread
from tracejury_cli.output import console, note
from tracejury_scorer.app import scorer_service

STALL_SECONDS = 10


class Backlog(NamedTuple):
    to_score: int
    to_write: int  # those still to score included
    open_runs: int


def backlog(connection: sa.Connection, which: sa.ColumnElement[bool], run_ids: Collection[str]) -> Backlog:
    topics = work.c.topic.in_([TraceQueued.topic, VerdictsStored.topic])
    counts = sa.select(
        sa.func.count().filter(work.c.topic == TraceQueued.topic), sa.func.count(work.c.key.distinct())
    )
    owed = connection.execute(
        counts.select_from(work.join(traces, work.c.key == traces.c.id)).where(topics, which)
    )
    unfinished = sa.select(sa.func.count()).where(runs.c.id.in_(run_ids), runs.c.summarised < runs.c.revision)
    return Backlog(*owed.one(), connection.execute(unfinished).scalar_one())


def holds(connection: sa.Connection, which: sa.ColumnElement[bool]) -> set[tuple[str, float]]:
    """The runs that some command is waiting for, and until when it has said so."""
    queued = sa.select(traces.c.run_id).where(which, traces.c.state == State.QUEUED)
    held = sa.select(runs.c.id, runs.c.held_until).where(
        runs.c.held_until > time.time(), runs.c.id.in_(queued)
    )
    return {(row.id, row.held_until) for row in connection.execute(held)}


async def outlast_killed_runs(db: Database, which: sa.ColumnElement[bool]) -> None:
    """Waits until each hold is renewed or has lapsed, so that a killed command's traces are taken over."""
    doubtful = await db.reading(holds, which)
    while doubtful:
        await asyncio.sleep(0.25)
        doubtful &= await db.reading(holds, which)


async def work_off(
    runtime: Runtime, which: sa.ColumnElement[bool], run_ids: Collection[str], scoring: bool = True
) -> None:
    """Returns once any replica has scored and written the selected traces, or a server stays down."""
    db = runtime.db
    left = await db.reading(backlog, which, run_ids)
    if not any(left):
        return
    holding = Service(
        "run", timers=[Timer("hold the run", HOLD_SECONDS / 4, lambda: db.writing(hold, run_ids))]
    )
    replica = [scorer_service(runtime, always_on=False)] if scoring else []
    try:
        async with running(runtime, [*replica, holding], grace=2):
            await _watch(runtime, which, run_ids, left)
    except Unavailable as outage:
        note(f"Stopped: {outage} Nothing is lost; run the same command again to go on.")
    finally:
        with suppress(Unavailable), db.write() as connection:
            hold(connection, run_ids, 0)


async def _watch(
    runtime: Runtime, which: sa.ColumnElement[bool], run_ids: Collection[str], left: Backlog
) -> None:
    terminal = console(stderr=True)
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=terminal, transient=True, disable=not terminal.is_terminal) as progress:
        first, moved_at, strikes = left, time.monotonic(), 0
        scoring = progress.add_task("Scoring", total=first.to_score)
        writing = progress.add_task("Writing to MLflow", total=first.to_write)
        while any(left):
            await asyncio.sleep(0.25 + left.to_write / 5000)  # counting a large backlog is work too
            before, left = left, await runtime.db.reading(backlog, which, run_ids)
            progress.update(scoring, completed=first.to_score - left.to_score)
            progress.update(writing, completed=first.to_write - left.to_write)
            if left != before:
                moved_at, strikes = time.monotonic(), 0
            elif time.monotonic() - moved_at > STALL_SECONDS:
                try:
                    await _check_servers(runtime)
                except Unavailable:
                    if (strikes := strikes + 1) == 3:  # a restart is not a reason to stop
                        raise
                moved_at = time.monotonic()


async def _check_servers(runtime: Runtime) -> None:
    if not runtime.bus.connected:
        raise BusUnavailable(f"NATS at {runtime.bus.address} has gone away.")
    await in_thread(runtime.store.probe)
