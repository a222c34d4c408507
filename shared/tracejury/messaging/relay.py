"""Publishes what was committed. Any number of processes may do so at once."""

import asyncio

from tracejury.db.database import Database
from tracejury.errors import first_line
from tracejury.messaging import work
from tracejury.messaging.bus import NATS_ERRORS, Bus, BusUnavailable

_BATCH = 250


async def publish_owed(db: Database, bus: Bus) -> None:
    while bus.connected and (keys := await db.reading(work.unpublished, _BATCH)):
        events = await db.writing(work.take_for_publishing, keys)
        if not events:
            return  # another relay is at it
        try:
            # One connection keeps them in order, however many are in flight.
            await asyncio.gather(*(bus.publish(f"{topic}.{event['day']}", event) for topic, event in events))
        except NATS_ERRORS as error:
            await db.writing(work.offer_again, keys)
            raise BusUnavailable(f"NATS at {bus.address} took no event: {first_line(error)}") from None
        if any(topic in work.NOTICES for topic, _ in events):
            await db.writing(work.drop_published_notices, keys)
