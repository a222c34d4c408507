"""The fetcher: lists a day in MLflow, and publishes TraceQueued for each trace that needs scoring."""

from dataclasses import dataclass
from datetime import date

import sqlalchemy as sa

from tracejury.db.queries.calibration import adopted_examples
from tracejury.db.queries.runs import outlast_holds, recorded_kind
from tracejury.db.states import Redo, State
from tracejury.db.tables.scoring import runs, traces
from tracejury.formats import Reader
from tracejury.messaging.relay import publish_owed
from tracejury.scorers.selection import Selection, select_scorers
from tracejury.service.runtime import Runtime
from tracejury.service.setups import Setup
from tracejury.threads import in_thread
from tracejury.tracking.trace import Experiment
from tracejury_fetcher.fetch import Fetched, Fetcher
from tracejury_fetcher.selection import FetchOrder


@dataclass(frozen=True)
class DayOrder:
    """The flags of `run` and `fetch`."""

    day: date
    force: bool = False
    limit: int | None = None
    rules: list[str] | None = None
    run_kind: str | None = None
    trigger: str = "manual"


def prepare(runtime: Runtime, flags: DayOrder, waited_for: bool) -> tuple[FetchOrder, Selection]:
    """Works out which verdicts the day's traces should have. It writes nothing."""
    settings = runtime.settings
    experiment = runtime.store.experiment(settings.require_experiment())
    runtime.experiments.require_own_section(experiment)
    with runtime.db.read() as connection:
        examples = adopted_examples(connection, experiment.id)
    selection = select_scorers(settings, flags.rules).with_examples(examples)
    order = FetchOrder(
        experiment,
        flags.day,
        selection.versions,
        Reader(settings).version,
        Setup.of(runtime, experiment),
        redo=Redo.ALL if flags.force else Redo.OUTDATED,
        limit=flags.limit,
        rules=flags.rules,
        kind=recorded_kind(flags.run_kind, flags.trigger),
        trigger=flags.trigger,
        waited_for=waited_for,
    )
    return order, selection


async def fetch_days(runtime: Runtime, flags: DayOrder, waited_for: bool) -> tuple[Experiment, list[Fetched]]:
    """The day itself first, then the days that a scheduled fetch sweeps."""
    order, _ = await in_thread(prepare, runtime, flags, waited_for)
    db, fetcher = runtime.db, Fetcher(runtime)
    if waited_for:  # so that a killed command's traces are taken over
        queued = sa.exists().where(traces.c.run_id == runs.c.id, traces.c.state == State.QUEUED)
        await outlast_holds(db, (runs.c.experiment_id == order.experiment.id) & queued)
    fetched = [await in_thread(fetcher.fetch, order)]
    if flags.trigger == "periodic" and flags.limit is None:
        await publish_owed(db, runtime.bus)
        fetched += await in_thread(fetcher.sweep, order, runtime.settings.sweep_days)
    if not (waited_for and any(each.run_id for each in fetched)):  # else the command's scorer does
        await publish_owed(db, runtime.bus)
    return order.experiment, fetched
