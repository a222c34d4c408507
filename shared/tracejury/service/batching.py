"""Turns concurrent calls for one item each into one call for many."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from tracejury.threads import in_thread

T = TypeVar("T")


@dataclass
class _Batch(Generic[T]):
    keys: list[str] = field(default_factory=list)
    full: asyncio.Event = field(default_factory=asyncio.Event)
    results: asyncio.Task[Mapping[str, T] | None] = field(init=False)


class Batcher(Generic[T]):
    """`call(group, keys)` blocks, and returns results by key. A key that it leaves out gives None.

    A batch waits `linger()` seconds for company, or until it is full.
    """

    def __init__(
        self,
        call: Callable[[str, Sequence[str]], Mapping[str, T] | None],
        linger: Callable[[], float],
        most: int = 100,
    ) -> None:
        self._call, self._linger, self._most = call, linger, most
        self._open: dict[str, _Batch[T]] = {}

    async def __call__(self, group: str, key: str) -> T | None:
        if group not in self._open:
            self._open[group] = _Batch()
            self._open[group].results = asyncio.create_task(self._send(group, self._open[group]))
        batch = self._open[group]
        batch.keys.append(key)
        if len(batch.keys) == self._most:
            self._open.pop(group).full.set()
        # Shielded: one caller's cancellation is not the others'.
        return (await asyncio.shield(batch.results) or {}).get(key)

    async def _send(self, group: str, batch: _Batch[T]) -> Mapping[str, T] | None:
        with suppress(TimeoutError):
            await asyncio.wait_for(batch.full.wait(), self._linger())
        if not batch.full.is_set():
            del self._open[group]
        return await in_thread(self._call, group, batch.keys)
