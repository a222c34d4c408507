"""Limits the bytes of the traces that a process works on, since each takes many times its size in memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

_BYTES = 16_000_000


@dataclass(eq=False)
class Place:
    experiment_id: str
    size_bytes: int  # a guess, for a trace that declares none, until it has been read


class Room:
    """Traces come in by turns. One that is larger than the room has it to itself."""

    def __init__(self, size_bytes: int = _BYTES) -> None:
        self._size_bytes = size_bytes
        self._taken: set[Place] = set()
        self._recent: dict[str, int] = {}  # by experiment: the largest of its latest traces
        self._turn, self._changed = asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def place(self, experiment_id: str, declared_bytes: int | None) -> AsyncIterator[Place]:
        async with self._turn:
            while True:
                size = declared_bytes or self._recent.get(experiment_id, self._size_bytes // 2)
                if not self._taken or size + sum(each.size_bytes for each in self._taken) <= self._size_bytes:
                    break
                self._changed.clear()
                await self._changed.wait()
            self._taken.add(place := Place(experiment_id, size))
        try:
            yield place
        finally:
            self._taken.remove(place)
            self._changed.set()

    def measured(self, place: Place, size_bytes: int) -> None:
        place.size_bytes = size_bytes
        self._recent[place.experiment_id] = max(size_bytes, self._recent.get(place.experiment_id, 0) // 2)
        self._changed.set()
