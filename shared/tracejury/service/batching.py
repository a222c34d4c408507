"""Turns concurrent calls for one item each into one call for many."""

import asyncio
import contextvars
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_RECONSIDER_SECONDS = 0.2


@dataclass
class _Batch(Generic[Item, Result]):
    items: list[Item] = field(default_factory=list)
    full: asyncio.Future[None] = field(default_factory=asyncio.Future)
    result: asyncio.Task[Result] = field(init=False)


class Batcher(Generic[Item, Result]):
    """Collects a group's items for `linger()` seconds, or up to `most`, and calls `send(group, items)`.

    A long wait asks `linger` again, since its reason may have passed.
    With `serial`, a batch also goes on collecting until the one before it has been sent.
    """

    def __init__(
        self,
        send: Callable[[str, list[Item]], Awaitable[Result]],
        linger: Callable[[], float] = lambda: 0,
        most: int | None = None,
        serial: bool = False,
    ) -> None:
        self._send, self._linger, self._most, self._serial = send, linger, most, serial
        self._open: dict[str, _Batch[Item, Result]] = {}
        self._latest: asyncio.Task[Result] | None = None

    def add(self, item: Item, group: str = "") -> asyncio.Future[Result]:
        """The result of the batch that the item joins."""
        batch = self._open.get(group)
        if batch is None or batch.result.done():  # cancelled with its event loop
            batch = self._open[group] = _Batch()
            sending = self._collect(group, batch, self._latest)
            batch.result = self._latest = asyncio.create_task(sending, context=contextvars.Context())
        batch.items.append(item)
        if len(batch.items) == self._most:
            self._open.pop(group).full.set_result(None)
        return asyncio.shield(batch.result)  # one caller's cancellation is not the others'

    async def _collect(
        self, group: str, batch: _Batch[Item, Result], previous: asyncio.Task[Result] | None
    ) -> Result:
        if self._serial and previous and not previous.done():
            await asyncio.wait([previous])
        began = time.monotonic()
        while True:
            left = began + self._linger() - time.monotonic()
            await asyncio.wait([batch.full], timeout=min(max(left, 0), _RECONSIDER_SECONDS))
            if batch.full.done() or left <= _RECONSIDER_SECONDS:
                break
        if not batch.full.done():
            del self._open[group]
        return await self._send(group, batch.items)
