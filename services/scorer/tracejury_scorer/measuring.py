"""Measuring a queued trace: by which prices, and with which verdicts in mind."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.db.states import Redo
from tracejury.db.tables.metrics import trace_metrics
from tracejury.db.tables.scoring import verdicts
from tracejury.scorers.metrics.meter import Meter
from tracejury.scorers.metrics.model import TraceMetrics
from tracejury.scorers.prices import Snapshot, read_prices
from tracejury.service.runtime import Runtime
from tracejury.turn import Turn
from tracejury.verdict import Score, Status
from tracejury_scorer import prices


class Basis(NamedTuple):
    prices: Snapshot
    failed: set[str]  # the scorers whose stored verdict is a failure


class Measuring:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._meter = Meter(runtime.settings, runtime.masker)
        self._own = read_prices(runtime.settings.prices_file)
        self._snapshots = {self._own.id: self._own}
        self._pinned: dict[str, str] = {}  # by run

    async def basis(self, row: sa.Row[Any], scored_before: bool) -> Basis:
        """A trace keeps the prices that it was first scored by, unless everything is done again."""
        kept, failed = await self._db.reading(_stored, row.id) if scored_before else (None, set())
        if row.run_id not in self._pinned:
            self._pinned[row.run_id] = await self._db.writing(prices.pin, row.run_id, self._own)
        chosen = kept if kept and row.redo != Redo.ALL else self._pinned[row.run_id]
        if chosen not in self._snapshots:
            self._snapshots[chosen] = await self._db.reading(prices.load, chosen)
        return Basis(self._snapshots[chosen], failed)

    def measure(self, turn: Turn, basis: Basis, scores: Sequence[Score]) -> TraceMetrics:
        new = {each.scorer: each.verdict.status for each in scores if each.verdict.status != Status.ERRORED}
        failed = (basis.failed - new.keys()) | {name for name in new if new[name] == Status.FAILED}
        return self._meter.measure(turn, basis.prices, failed)


def _stored(connection: sa.Connection, trace_id: str) -> tuple[str | None, set[str]]:
    snapshot = sa.select(trace_metrics.c.snapshot_id).where(trace_metrics.c.trace_id == trace_id)
    failed = sa.select(verdicts.c.scorer).filter_by(trace_id=trace_id, status=Status.FAILED)
    return connection.scalar(snapshot), set(connection.scalars(failed))
