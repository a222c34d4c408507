"""Removes from the NATS stream the published digests that quote erased text."""

import json
from collections.abc import Callable
from contextlib import suppress

from nats.js.errors import NotFoundError

from tracejury.erasure.rewriting import Clearing, blank_quotes, names_tag_values
from tracejury.errors import first_line
from tracejury.messaging.bus import NATS_ERRORS, STREAM, Bus, BusUnavailable
from tracejury.messaging.events import DigestPublished


async def remove_digests(bus: Bus, clearing: Clearing, dry_run: bool = False) -> int:
    def quotes(message: bytes) -> bool:
        with suppress(ValueError):  # another program's message
            digest = json.loads(message)
            return blank_quotes(digest, clearing) or names_tag_values(digest, clearing)
        return False

    return await remove_matching(bus, quotes, dry_run)


async def remove_matching(bus: Bus, matches: Callable[[bytes], bool], dry_run: bool = False) -> int:
    """A message cannot be edited, so it goes whole, and the server overwrites it. Returns how many did."""
    subject, sequence, removed = f"{DigestPublished.topic}.*", 0, 0
    try:
        while True:
            message = await bus.jetstream.get_msg(STREAM.name, sequence + 1, subject, next=True)
            sequence = message.seq or sequence + 1
            if matches(message.data or b""):
                removed += dry_run or await bus.jetstream.delete_msg(STREAM.name, sequence)
    except NotFoundError:
        return removed
    except NATS_ERRORS as error:
        raise BusUnavailable(f"NATS at {bus.address} did not remove them ({first_line(error)}).") from None
