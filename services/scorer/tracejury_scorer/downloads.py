"""Downloads traces. Together they cost MLflow a third of what they do one by one."""

from contextlib import suppress

from tracejury.service.batching import Batcher
from tracejury.threads import in_thread
from tracejury.tracking.store import MlflowRefused, TraceStore
from tracejury.tracking.trace import Trace

_LARGE_BYTES = 500_000


class Downloader:
    def __init__(self, store: TraceStore, at_once: int) -> None:
        self._store = store
        self._together: Batcher[str, dict[str, Trace]] = Batcher(
            lambda group, ids: in_thread(store.traces, group, ids), linger=lambda: 0.2, most=min(at_once, 10)
        )

    async def get(self, experiment_id: str, trace_id: str, size_bytes: int) -> Trace:
        """A large trace goes alone, to hold up no other. So does one that failed, to learn its cause."""
        if size_bytes < _LARGE_BYTES:
            with suppress(MlflowRefused):
                if trace := (await self._together.add(trace_id, experiment_id)).get(trace_id):
                    return trace
        return await in_thread(self._store.trace, trace_id)
