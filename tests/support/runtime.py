"""Services in the test's own process, over real servers."""

import asyncio
import time
from contextlib import asynccontextmanager

import sqlalchemy as sa

from tracejury.masking import Masker
from tracejury.messaging.bus import Bus
from tracejury.service.runtime import Runtime
from tracejury.settings import load_settings


@asynccontextmanager
async def runtime_for(db, nats, store=None, **settings):
    """Each call is like another process: it has its own connection to NATS and its own settings."""
    loaded = load_settings(**settings)
    bus = Bus(nats.url, loaded)
    await bus.connect()
    try:
        yield Runtime(loaded, db, bus, store, Masker(loaded.secret("mask_key")))
    finally:
        await bus.close()


def unconnected(db, store=None, url="nats://127.0.0.1:1", **settings):
    loaded = load_settings(**settings)
    return Runtime(loaded, db, Bus(url, loaded), store, Masker(loaded.secret("mask_key")))


async def eventually(condition, seconds=60):
    """Returns the first true result. The condition may block."""
    deadline = time.monotonic() + seconds
    while not (result := await asyncio.to_thread(condition)):
        assert time.monotonic() < deadline, "gave up waiting"
        await asyncio.sleep(0.05)
    return result


def rows(db, table, *where):
    with db.read() as connection:
        return connection.execute(sa.select(table).where(*where)).all()
