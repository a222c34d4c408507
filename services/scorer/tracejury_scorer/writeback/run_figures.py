"""Ends a run in MLflow, with its means and its accounting, once no trace is queued in it or may join it."""

import asyncio

import sqlalchemy as sa
import structlog

from tracejury.db.queries import conversations
from tracejury.db.queries.accounting import in_run, judge_state, of_run
from tracejury.db.queries.runs import IS_OPEN
from tracejury.db.queries.tallies import tally_of_run
from tracejury.db.states import State
from tracejury.db.tables.scoring import runs, traces
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury.tracking.store import MlflowRefused
from tracejury_scorer.writeback import withholding

log = structlog.get_logger()


class RunFigures:
    def __init__(self, runtime: Runtime) -> None:
        self._db, self._store, self._experiments = runtime.db, runtime.store, runtime.experiments
        self._one_at_a_time = asyncio.Lock()

    async def log_finished(self, run_id: str | None = None) -> None:
        """Of one run, or of all that are due."""
        async with self._one_at_a_time:
            for due, experiment_id, revision in await self._db.reading(_due, run_id):
                if all(each.id != experiment_id for each in await in_thread(self._experiments.on_server)):
                    continue  # another server would say that the run was deleted
                await withholding.settle(self._db, due)
                metrics, tags = await self._db.reading(_figures, due, revision)
                try:
                    await in_thread(self._store.finish_run, due, metrics, tags)
                except MlflowRefused as refusal:
                    if await in_thread(self._store.has_run, due):
                        raise
                    log.warning("The run was deleted in MLflow", run_id=due, cause=str(refusal))
                await self._db.writing(_mark, due, revision)


def is_due() -> sa.ColumnElement[bool]:
    """Of runs: MLflow's figures are behind, and no more work is at hand."""
    queued = sa.exists().where(traces.c.run_id == runs.c.id, traces.c.state == State.QUEUED)
    judging = runs.c.id.in_(conversations.runs_with(conversations.is_due()))
    return (runs.c.summarised < runs.c.revision) & ~IS_OPEN & ~queued & ~judging


_ALL_DUE = runs.select().where(is_due())
_ONE_DUE = _ALL_DUE.where(runs.c.id == sa.bindparam("run"))


def _due(connection: sa.Connection, run_id: str | None) -> list[tuple[str, str, int]]:
    found = connection.execute(_ONE_DUE, {"run": run_id}) if run_id else connection.execute(_ALL_DUE)
    return [(row.id, row.experiment_id, row.revision) for row in found]


def _figures(
    connection: sa.Connection, run_id: str, revision: int
) -> tuple[dict[str, float], dict[str, str]]:
    means = {f"{each.scorer}/mean": each.mean for each in tally_of_run(connection, run_id)}
    counts = of_run(connection, run_id).as_json()
    judge = judge_state(connection, in_run(run_id))
    # Counts are tags, so that the run's metrics are the scorers' and nothing else.
    tags = {f"traces_{name}": str(counts[name]) for name in ("found", "scored", "failed", "pending")}
    tags["judge_status"] = judge.status
    if judge.error or revision > 1:
        tags["judge_error"] = judge.error or ""
    return {name: mean for name, mean in means.items() if mean is not None}, tags


def _mark(connection: sa.Connection, run_id: str, revision: int) -> None:
    this = (runs.c.id == run_id) & (runs.c.summarised < revision)
    connection.execute(runs.update().where(this).values(summarised=revision))
