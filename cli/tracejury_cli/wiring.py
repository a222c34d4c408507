"""From settings to the collaborators that services are built from."""

import asyncio
import gc
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog

from tracejury.db.database import Database, DatabaseUnavailable, masker_for
from tracejury.masking import Masker
from tracejury.messaging.bus import Bus
from tracejury.service.logs import configure_logging
from tracejury.service.runtime import Runtime
from tracejury.settings import Settings
from tracejury.tracking.store import TraceStore, open_store
from tracejury_cli.local.private_nats import nats_url

T = TypeVar("T")
_START_PATIENCE = 60  # seconds: enough for a restart, and a wrong address still ends in an error


def open_masker(settings: Settings, log_level: str = "warning") -> Masker:
    """Also starts logging, which needs it."""
    masker = masker_for(settings)
    configure_logging(settings, masker.text, log_level)
    return masker


def runtime_of(settings: Settings, masker: Masker, db: Database, store: TraceStore, url: str = "") -> Runtime:
    """Its bus is not connected yet. Work that needs no NATS gives no `url`."""
    return Runtime(settings, db, Bus(url, settings), store, masker)


def open_runtime(settings: Settings) -> Runtime:
    return runtime_of(settings, open_masker(settings), Database.open(settings), open_store(settings))


def open_database(settings: Settings) -> Database:
    return Database.open(settings, patience=15)


def with_runtime(settings: Settings, main: Callable[[Runtime], Awaitable[T]], always_on: bool = False) -> T:
    """A command needs NATS to be up, and gives up on a lost database. A service waits for both."""
    masker = open_masker(settings, "info" if always_on else "warning")
    store = open_store(settings)
    db = database_once_up(settings) if always_on else open_database(settings)
    gc.freeze()  # a full collection of MLflow's modules takes 0.2 s, which may fall into a transaction

    async def connected(url: str) -> T:
        runtime = runtime_of(settings, masker, db, store, url)
        try:
            if not always_on:
                await runtime.bus.connect()
            return await main(runtime)
        finally:
            await runtime.bus.close()

    with nats_url(settings) as url:
        return asyncio.run(connected(url))


def database_once_up(
    settings: Settings,
    seconds: float = _START_PATIENCE,
    clock: Callable[[], float] = time.monotonic,
    sleep: Callable[[float], None] = time.sleep,
) -> Database:
    deadline = clock() + seconds
    while True:
        try:
            return Database.open(settings, patience=600)
        except DatabaseUnavailable as outage:
            if clock() > deadline:
                raise
            structlog.get_logger().warning("Waiting", cause=str(outage))
            sleep(2)
