"""Turns concurrent calls for one item each into one call for many."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

from tracejury.threads import in_thread

T = TypeVar("T")


class Batcher(Generic[T]):
    """`call(group, keys)` blocks, and returns results by key. A key that it leaves out gives None."""

    def __init__(
        self, call: Callable[[str, Sequence[str]], Mapping[str, T] | None], linger: float, most: int = 100
    ) -> None:
        self._call, self._linger, self._most = call, linger, most
        self._open: dict[str, tuple[list[str], asyncio.Task[Mapping[str, T] | None]]] = {}

    async def __call__(self, group: str, key: str) -> T | None:
        if group not in self._open or len(self._open[group][0]) >= self._most:
            keys: list[str] = []
            self._open[group] = (keys, asyncio.create_task(self._send(group, keys)))
        keys, task = self._open[group]
        keys.append(key)
        # Shielded: one caller's cancellation is not the others'.
        return (await asyncio.shield(task) or {}).get(key)

    async def _send(self, group: str, keys: list[str]) -> Mapping[str, T] | None:
        await asyncio.sleep(self._linger)
        if group in self._open and self._open[group][0] is keys:
            del self._open[group]
        return await in_thread(self._call, group, keys)
