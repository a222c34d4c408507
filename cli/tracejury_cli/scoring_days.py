"""The main job, put together: fetch a day, score it, summarise it."""

from dataclasses import dataclass
from datetime import date

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries.accounting import on_day
from tracejury.db.queries.calibration import adopted_examples
from tracejury.db.queries.runs import recorded_kind
from tracejury.db.retention import expire_text
from tracejury.db.states import Redo
from tracejury.db.tables.scoring import traces
from tracejury.formats import Reader
from tracejury.messaging.relay import publish_owed
from tracejury.scorers.selection import Selection, select_scorers
from tracejury.service.runtime import Runtime
from tracejury.settings import Settings
from tracejury.threads import in_thread
from tracejury.tracking.trace import Experiment
from tracejury_cli.waiting import outlast_killed_runs, work_off
from tracejury_fetcher.fetch import Fetched, Fetcher
from tracejury_fetcher.selection import FetchOrder
from tracejury_reporter.summary import Summary, run_summary


@dataclass(frozen=True)
class DayOrder:
    """The flags of `run` and `fetch`."""

    day: date
    force: bool = False
    limit: int | None = None
    rules: list[str] | None = None
    run_kind: str | None = None
    trigger: str = "manual"

    def selection(self, settings: Settings, db: Database) -> Selection:
        with db.read() as connection:
            examples = adopted_examples(connection)
        return select_scorers(settings, self.rules).with_examples(examples)

    def request(
        self, settings: Settings, experiment: Experiment, selection: Selection, waited_for: bool
    ) -> FetchOrder:
        return FetchOrder(
            experiment,
            self.day,
            selection.versions,
            Reader(settings).version,
            redo=Redo.ALL if self.force else Redo.OUTDATED,
            limit=self.limit,
            rules=self.rules,
            kind=recorded_kind(self.run_kind, self.trigger),
            trigger=self.trigger,
            waited_for=waited_for,
        )


async def fetch_days(runtime: Runtime, order: DayOrder, waited_for: bool) -> tuple[Experiment, list[Fetched]]:
    """The day itself first, then the days that a scheduled fetch sweeps."""
    settings, db = runtime.settings, runtime.db
    experiment = await in_thread(runtime.store.experiment, settings.require_experiment())
    request = order.request(settings, experiment, order.selection(settings, db), waited_for)
    if waited_for:
        await outlast_killed_runs(db, traces.c.experiment_id == experiment.id)
    fetcher = Fetcher(db, runtime.store, settings.zone)
    fetched = [await in_thread(fetcher.fetch, request)]
    await publish_owed(db, runtime.bus)
    if order.trigger == "periodic" and order.limit is None:
        fetched += await in_thread(fetcher.sweep, request, settings.sweep_days)
        await publish_owed(db, runtime.bus)
    return experiment, fetched


async def fetch_only(runtime: Runtime, order: DayOrder) -> list[Summary]:
    return await _summaries(runtime.db, *await fetch_days(runtime, order, waited_for=False))


async def score_days(runtime: Runtime, order: DayOrder) -> list[Summary]:
    experiment, fetched = await fetch_days(runtime, order, waited_for=True)
    days = sa.or_(*(on_day(experiment.id, each.day) for each in fetched))
    await work_off(runtime, days, [each.run_id for each in fetched if each.run_id])
    summaries = await _summaries(runtime.db, experiment, fetched)
    await expire_text(runtime.db, runtime.settings.retention_days)
    return summaries


async def _summaries(db: Database, experiment: Experiment, fetched: list[Fetched]) -> list[Summary]:
    return [
        await db.reading(run_summary, experiment, each.day, each.run_id, each.left_out) for each in fetched
    ]
