"""Handles one trace's changed verdicts: assessments, the link to the run, and last the review tag."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
import structlog

from tracejury.db.queries import verdicts
from tracejury.db.states import State, Traffic
from tracejury.db.tables.scoring import experiments, traces
from tracejury.erasure import GONE
from tracejury.messaging.events import VerdictsStored
from tracejury.messaging.work import Job
from tracejury.scorers.selection import Selection
from tracejury.service.batching import Batcher
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury.tracking.store import MlflowRefused
from tracejury.tracking.trace import REVIEW_TAG, Assessment, TraceInfo
from tracejury.verdict import Kind, Score
from tracejury_scorer.writeback.changes import Changes, changes_for
from tracejury_scorer.writeback.run_figures import RunFigures

# Many traces are held so that reads and links go in batches; few are written at once, because MLflow
# gains nothing from more and would answer the scorers' reads late.
SLOTS = 32
_BATCH = 10
WRITING_AT_ONCE = 8

_ROWS = sa.select(traces, experiments.c.name).join(experiments)
_ROWS = _ROWS.where(traces.c.id.in_(sa.bindparam("ids", expanding=True)))


@dataclass(frozen=True)
class _Current:
    row: sa.Row[Any]  # the trace's columns, and its experiment's name
    scores: list[Score]
    withheld: set[str]  # scorers

    @property
    def reviewed(self) -> bool:
        judged = not any(each.kind == Kind.JUDGE and each.verdict.absent for each in self.scores)
        return judged and self.row.state == State.SCORED and self.row.traffic == Traffic.PRODUCTION


def _load(connection: sa.Connection, trace_ids: list[str]) -> dict[str, _Current]:
    found = {row.id: _Current(row, [], set()) for row in connection.execute(_ROWS, {"ids": trace_ids})}
    for row in verdicts.rows_of(connection, list(found)):
        found[row.trace_id].scores.append(verdicts.as_score(row))
        if row.withheld:
            found[row.trace_id].withheld.add(row.scorer)
    return found


def _note_overridden(connection: sa.Connection, trace_id: str, count: int) -> None:
    connection.execute(traces.update().where(traces.c.id == trace_id).values(overridden=count))


class Writer:
    def __init__(self, runtime: Runtime, figures: RunFigures, selection: Callable[[str], Selection]) -> None:
        """`selection` gives an experiment's scorers, by its name."""
        self._selection = selection
        self._db, self._store, self._figures = runtime.db, runtime.store, figures
        self._current: Batcher[str, dict[str, _Current]] = Batcher(
            lambda _, ids: self._db.reading(_load, ids), self._linger, most=_BATCH
        )
        # The traces of a batch arrive here together, and part by experiment.
        self._infos: Batcher[str, dict[str, TraceInfo]] = Batcher(
            lambda experiment_id, ids: in_thread(self._store.infos, experiment_id, ids)
        )
        self._link: Batcher[str, None] = Batcher(self._join_run, self._linger, most=_BATCH)
        self._writing = asyncio.Semaphore(WRITING_AT_ONCE)

    async def handle(self, job: Job[VerdictsStored]) -> None:
        current = (await self._current.add(job.event.trace_id))[job.event.trace_id]
        structlog.contextvars.bind_contextvars(run_id=current.row.run_id)
        # A trace that was deleted in MLflow has nothing to mirror.
        if info := (await self._infos.add(current.row.id, current.row.experiment_id)).get(current.row.id):
            await self._mirror(info, current)
        await self._db.writing(job.finish)

    def _linger(self) -> float:
        """While traces queue for writing anyway, waiting for a full batch delays nothing."""
        return 1 if self._writing.locked() else 0.05

    async def _mirror(self, info: TraceInfo, current: _Current) -> None:
        run_id = current.row.run_id
        changes = changes_for(info, self._shown(info, current), run_id)
        async with self._writing:
            await in_thread(self._apply, info.id, changes)
        if changes.overridden != current.row.overridden:
            await self._db.writing(_note_overridden, info.id, changes.overridden)
        if current.scores:
            await self._link.add(info.id, run_id)
        if current.reviewed and info.tags.get(REVIEW_TAG) != run_id:
            await in_thread(self._store.set_tag, info.id, REVIEW_TAG, run_id)
        elif not current.scores and run_id and info.tags.get(REVIEW_TAG) == run_id:
            await in_thread(self._store.delete_tag, info.id, REVIEW_TAG)

    async def _join_run(self, run_id: str, trace_ids: list[str]) -> None:
        """Also ends the run if nothing is left to score, so that the last review tag comes after that."""
        await in_thread(self._store.link, run_id, trace_ids)
        await self._figures.log_finished(run_id)

    def _shown(self, info: TraceInfo, current: _Current) -> list[Score]:
        mirrors = self._selection(current.row.name).mirrors
        present = {each.name for each in info.assessments if each.is_our_verdict}
        return [
            each
            for each in current.scores
            if each.scorer not in current.withheld
            # Once a reason has expired here, MLflow has its only copy.
            if mirrors(each.scorer, each.verdict.status)
            or (each.verdict.reason in GONE and each.scorer in present)
        ]

    def _apply(self, trace_id: str, changes: Changes) -> None:
        for each in changes.delete:
            self._store.delete_assessment(trace_id, each.id)
        for each in changes.update:
            self._store.update_assessment(trace_id, each)
        for each in changes.add:
            self._add(trace_id, each)

    def _add(self, trace_id: str, assessment: Assessment) -> None:
        try:
            self._store.add_assessment(trace_id, assessment)
        except MlflowRefused:
            # A lost reply and a duplicate id both look like a failure, with the row stored.
            present = next(
                (each for each in self._store.info(trace_id).assessments if each.id == assessment.id), None
            )
            if present is None or present.value != assessment.value:
                raise
