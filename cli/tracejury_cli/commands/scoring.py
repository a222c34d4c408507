"""`run` and `fetch`."""

from enum import StrEnum
from typing import Annotated

import typer
from typer import Option

from tracejury_cli.commands.options import (
    AsJson,
    Date,
    Experiment,
    FetchParallel,
    GoldenSet,
    JudgeCredential,
    JudgeParallel,
    Rules,
    Warehouse,
)

app = typer.Typer()


class Trigger(StrEnum):
    PERIODIC = "periodic"
    MANUAL = "manual"
    ONE_TIME = "one_time"  # what a Databricks job calls a start by hand
    AUTO = "auto"  # in a Kubernetes job


@app.command("fetch", help="Queue one day's unscored traces for the scorer replicas, then exit.")
@app.command("run", help="Fetch, score, write back and summarise one day, then exit.")
def score_a_day(
    context: typer.Context,
    experiment: Experiment = None,
    date: Date = None,
    force: Annotated[bool, Option("--force", help="Score reviewed traces again.")] = False,
    limit: Annotated[int | None, Option(min=1, help="Score only the newest N.", metavar="N")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show turns, counts and cost; write nothing.")] = False,
    rules: Rules = None,
    set_name: GoldenSet = None,
    golden_version: Annotated[
        int | None, Option(min=1, help="Judge by the rules of this version of the golden set.", metavar="N")
    ] = None,
    fetch_parallel: FetchParallel = None,
    judge_parallel: JudgeParallel = None,
    run_kind: Annotated[str | None, Option(help="A word for the run's name.", metavar="KIND")] = None,
    trigger: Annotated[Trigger, Option(help="periodic makes a daily run, and sweeps.")] = Trigger.MANUAL,
    warehouse: Warehouse = None,
    judge_credential: JudgeCredential = None,
    as_json: AsJson = False,
) -> None:
    from tracejury.days import parse_day
    from tracejury.settings import load_settings
    from tracejury_cli.golden_sets import chosen_rules
    from tracejury_cli.output import print_json
    from tracejury_cli.scoring_days import fetch_only, preview, score_days
    from tracejury_cli.trigger import recorded_trigger
    from tracejury_cli.views.dry_run import show_dry_run
    from tracejury_cli.views.runs import show_fetches, show_runs
    from tracejury_cli.wiring import with_runtime
    from tracejury_fetcher.app import DayOrder

    settings = load_settings(
        experiment=experiment,
        fetch_parallel=fetch_parallel,
        judge_parallel=judge_parallel,
        warehouse=warehouse,
        judge_credential=judge_credential,
    )
    settings.require_experiment()
    day = parse_day(date, settings.zone)
    chosen = chosen_rules(settings, rules, set_name, golden_version)
    order = DayOrder(day, force, limit, chosen, run_kind, recorded_trigger(trigger.value))
    if dry_run:
        (print_json if as_json else show_dry_run)(preview(settings, order))
    elif context.info_name == "fetch":
        show_fetches(with_runtime(settings, lambda runtime: fetch_only(runtime, order)), as_json)
    else:
        results = with_runtime(settings, lambda runtime: score_days(runtime, order))
        show_runs(results, as_json)
        raise typer.Exit(not all(result.is_clean for result in results))
