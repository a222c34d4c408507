"""Makes a thumb durable. Requests that arrive during one commit share the next, and its disk flush."""

import asyncio
import time
import uuid
from typing import Any

from tracejury.days import today
from tracejury.db.database import DatabaseUnavailable, upsert
from tracejury.db.tables.feedback import feedback
from tracejury.messaging import work
from tracejury.messaging.events import FeedbackReceived
from tracejury.service.batching import Batcher
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury_feedback.statements import Match, Origin, masked
from tracejury_feedback.submission import Submission

_LINGER = 0.01  # a commit costs more than a request, so under load it pays to wait for company
_SLOW_SECONDS = 0.04
_Accepted = tuple[str, float, Submission]


class Inbox:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._commits = Batcher(self._commit, linger=lambda: _LINGER, serial=True)
        self._last_at = 0.0
        self._strained_until = 0.0

    async def accept(self, submission: Submission) -> str:
        """Returns the thumb's id once it is committed."""
        # This time alone orders a user's thumbs, so it rises even if the clock is set back.
        self._last_at = max(time.time(), self._last_at + 1e-6)
        thumb_id, began = uuid.uuid4().hex, time.monotonic()
        await self._commits.add((thumb_id, self._last_at, submission))
        if time.monotonic() - began > _SLOW_SECONDS:
            self._strained_until = time.monotonic() + 0.5
        return thumb_id

    async def give_way(self) -> None:
        """Holds background work back for a moment while replies are slow: an app is waiting for those."""
        await asyncio.sleep(self._strained_until - time.monotonic())

    async def _commit(self, _group: str, batch: list[_Accepted]) -> None:
        # Not `db.writing`, which waits minutes for a database: the app should hear of that at once.
        try:
            await in_thread(self._store, batch)
        except DatabaseUnavailable:
            await in_thread(self._store, batch)  # a pooled connection may have outlived its server

    def _store(self, batch: list[_Accepted]) -> None:
        rows = [self._row(*each) for each in batch]
        day = today(self._runtime.settings.zone)
        events = {
            FeedbackReceived(day=day, trace_id=row["trace_id"], conversation_id=row["conversation_id"])
            for row in rows
        }
        with self._runtime.db.write() as connection:
            connection.execute(upsert(connection, feedback).on_conflict_do_nothing(), rows)
            work.add(connection, sorted(events, key=lambda event: event.key))  # replicas lock in one order

    def _row(self, thumb_id: str, given_at: float, thumb: Submission) -> dict[str, Any]:
        masker, by_turn = self._runtime.masker, thumb.trace_id is None
        return {
            "id": thumb_id,
            "origin": Origin.API,
            "trace_id": thumb.trace_id,
            "conversation_id": masked(masker, thumb.conversation_id) if by_turn else None,
            "turn": thumb.turn if by_turn else None,
            "experiment": (thumb.experiment or self._runtime.settings.experiment) if by_turn else None,
            "user": masked(masker, thumb.user),
            "liked": thumb.liked,
            "reason": None if thumb.liked is None else masked(masker, thumb.reason),
            "given_at": given_at,
            "state": Match.WAITING,
        }
