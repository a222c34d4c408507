"""A conversation that crosses midnight only looks quiet to whoever has fetched its first day."""

import threading
import time
from contextlib import suppress
from functools import lru_cache

import sqlalchemy as sa

from tracejury.days import bounds_ms
from tracejury.db.queries.conversations import Stored
from tracejury.db.tables.scoring import traces
from tracejury.service.runtime import Runtime
from tracejury.settings import Settings
from tracejury.tracking.store import MlflowRefused
from tracejury.tracking.trace import GOLDEN_TAG, SESSION_KEY

_KEPT_SECONDS = 60  # all conversations of an evening share one listing


class Sequels:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._listing = runtime, threading.Lock()
        self._sessions = lru_cache(maxsize=4)(self._list)

    def follow(self, conversation: Stored, settings: Settings) -> bool:
        """Whether MLflow has a next turn, not yet read here, from before it went quiet. Blocks."""
        last, quiet_ms = conversation.last, int(settings.conversation_quiet_minutes * 60_000)
        midnight, quiet_at = bounds_ms(last.day, settings.zone)[1], last.started_ms + quiet_ms
        if quiet_at <= midnight:
            return False
        with self._listing:
            found = self._sessions(last.experiment_id, midnight, quiet_ms, time.time() // _KEPT_SECONDS)
        later = {trace_id for trace_id, started in found.get(last.conversation_id, ()) if started < quiet_at}
        read = sa.select(traces.c.id).where(traces.c.id.in_(later), traces.c.reader_version.is_not(None))
        with self._runtime.db.read() as connection:
            return bool(later - set(connection.scalars(read)))

    def _list(
        self, experiment_id: str, start_ms: int, length_ms: int, _period: float
    ) -> dict[str, list[tuple[str, int]]]:
        found: dict[str, list[tuple[str, int]]] = {}
        with suppress(MlflowRefused):  # then it is judged now, and again when the next day is
            for info in self._runtime.store.infos_between(experiment_id, start_ms, start_ms + length_ms):
                if (session := info.metadata.get(SESSION_KEY)) and GOLDEN_TAG not in info.tags:
                    found.setdefault(self._runtime.masker.text(session), []).append(
                        (info.id, info.started_ms)
                    )
        return found
