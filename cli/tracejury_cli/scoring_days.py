"""`run`, `fetch` and `retry`: the fetcher, the scorer and the reporter, in one process."""

import tempfile
from datetime import date
from pathlib import Path
from typing import Any

from tracejury.db.queries.accounting import on_days, seen_by_now
from tracejury.erasure.retention import expire_text
from tracejury.errors import BadInput
from tracejury.scorers.rules import read_rules
from tracejury.service.runtime import Runtime
from tracejury.settings import Settings
from tracejury.threads import in_thread
from tracejury.tracking.trace import Experiment
from tracejury_cli.waiting import work_off
from tracejury_cli.wiring import open_runtime
from tracejury_fetcher.app import DayOrder, fetch_days
from tracejury_fetcher.dry_run import dry_run
from tracejury_fetcher.fetch import Fetched
from tracejury_reporter.summary import Summary, day_summary, run_summary
from tracejury_runner.sets.versions import version_of
from tracejury_scorer.retrying import requeue_unfinished
from tracejury_scorer.waiting import HeadStart, announced


def chosen_rules(
    settings: Settings, rules_file: Path | None, set_name: str | None, number: int | None
) -> list[str] | None:
    """What --rules, or --set and --golden-version, ask for. None: the default rules."""
    if set_name is None and number is None:
        return read_rules(rules_file) if rules_file else None
    if rules_file:
        raise BadInput("--rules and a golden version both name the compliance rules: give only one.")
    return version_of(settings, set_name, number).rules


def preview(settings: Settings, order: DayOrder) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        if not settings.home.exists() or not any(settings.home.iterdir()):
            settings = settings.model_copy(update={"home": Path(scratch)})  # not even an empty database
        return dry_run(open_runtime(settings), order)


async def fetch_only(runtime: Runtime, order: DayOrder) -> list[Summary]:
    return await _summaries(runtime, *await fetch_days(runtime, order, waited_for=False))


async def score_days(runtime: Runtime, order: DayOrder) -> list[Summary]:
    async with announced(runtime), HeadStart(runtime) as head_start:
        experiment, fetched = await fetch_days(runtime, order, waited_for=True, meanwhile=head_start.begin)
        # A live fetcher may go on adding to the day, and this command has to end.
        listed = on_days((experiment.id, each.day) for each in fetched) & seen_by_now()
        run_ids = [each.run_id for each in fetched if each.run_id]
        await work_off(runtime, listed, run_ids, scoring=not head_start.run_ids)
    summaries = await _summaries(runtime, experiment, fetched)
    await expire_text(runtime)
    return summaries


async def retry_traces(runtime: Runtime, day: date | None) -> tuple[int, list[Summary]]:
    async with announced(runtime):
        counts, run_ids = await in_thread(requeue_unfinished, runtime, day)
        await work_off(runtime, on_days(counts), run_ids)
    known = {each.id: each for each in await in_thread(runtime.experiments.known)}
    return counts.total(), [await runtime.db.reading(day_summary, known[of], on) for of, on in sorted(counts)]


async def _summaries(runtime: Runtime, experiment: Experiment, fetched: list[Fetched]) -> list[Summary]:
    return [
        await runtime.db.reading(run_summary, experiment, each.day, each.run_id, each.left_out)
        for each in fetched
    ]
