"""`demo`, `run`, `fetch` and `retry` score traces; `status`, `explain` and `doctor` account for them."""

from functools import partial
from typing import Annotated, cast

import typer
from typer import Argument, Option
from typer.core import TyperGroup

from tracejury.days import parse_day
from tracejury.errors import BadInput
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
    load_settings,
)
from tracejury_cli.output import print_json, say
from tracejury_cli.trigger import Trigger, recorded_trigger

app = typer.Typer()


@app.command(context_settings={"allow_interspersed_args": False})
def demo(
    context: typer.Context,
    command: Annotated[
        list[str] | None, Argument(help="Any command, to run on the demo's data.", metavar="COMMAND")
    ] = None,
    serve: Annotated[bool, Option("--serve", help="Keep the pages and MLflow up, to browse.")] = False,
) -> None:
    """Try everything on three weeks of a sample agent, with no key and no server of yours."""
    from tracejury_cli.demo import run_demo

    root = cast(TyperGroup, context.find_root().command)
    if command and serve:
        raise BadInput("--serve keeps the demo up: run the command in another terminal, without --serve.")
    if command:
        root.resolve_command(context, command[:])  # refuses a misspelling before the demo is prepared
    run_demo(load_settings(), serve, partial(root.main, command, "tracejury demo") if command else None)


@app.command("fetch", help="Queue one day's unscored traces for the scorer replicas, then exit.")
@app.command("run", help="Fetch, score, write back and summarise one day, then exit.")
def score_a_day(
    context: typer.Context,
    experiment: Experiment = None,
    date: Date = None,
    force: Annotated[bool, Option("--force", help="Score again what already has verdicts.")] = False,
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
    from tracejury_cli.empty_days import point_to_newest_day
    from tracejury_cli.scoring_days import chosen_rules, fetch_only, preview, score_days
    from tracejury_cli.views.summary import show_dry_run, show_fetches, show_runs
    from tracejury_cli.wiring import with_runtime
    from tracejury_fetcher.app import DayOrder

    settings = load_settings(
        experiment=experiment,
        fetch_parallel=fetch_parallel,
        judge_parallel=judge_parallel,
        warehouse=warehouse,
        judge_credential=judge_credential,
    )
    name = settings.require_experiment()
    day = parse_day(date, settings.zone)
    chosen = chosen_rules(settings, rules, set_name, golden_version)
    order = DayOrder(day, force, limit, chosen, run_kind, recorded_trigger(trigger.value))
    is_clean = True
    if dry_run:
        previewed = preview(settings, order)
        (print_json if as_json else show_dry_run)(previewed)
        found = previewed["found"]
    elif context.info_name == "fetch":
        results = with_runtime(settings, lambda runtime: fetch_only(runtime, order))
        show_fetches(results, as_json)
        found = results[0].accounting.found
    else:
        results = with_runtime(settings, lambda runtime: score_days(runtime, order))
        show_runs(results, as_json)
        found, is_clean = results[0].accounting.found, all(result.is_clean for result in results)
    if not found:
        point_to_newest_day(settings, name, day)
    raise typer.Exit(not is_clean)


@app.command()
def status(experiment: Experiment = None, date: Date = None, as_json: AsJson = False) -> None:
    """Account for every trace of a day, whichever run scored it."""
    from tracejury_cli.views.summary import show_status
    from tracejury_reporter.summary import day_status

    settings = load_settings(experiment=experiment).of_one_experiment()
    day = parse_day(date, settings.zone)
    summary = day_status(settings, day)
    show_status(summary, day, as_json)
    raise typer.Exit(summary is not None and not summary.is_clean)


@app.command()
def explain(trace_id: str, as_json: AsJson = False) -> None:
    """Say why a trace has, or lacks, each verdict."""
    from tracejury_cli.views.explanation import show_explanation
    from tracejury_reporter.explanation import explain_trace

    (print_json if as_json else show_explanation)(explain_trace(load_settings(), trace_id.strip()))


@app.command()
def retry(
    experiment: Experiment = None,
    date: Annotated[str | None, Option(help="Only this day (default: all).", metavar="DAY")] = None,
    warehouse: Warehouse = None,
    judge_credential: JudgeCredential = None,
    as_json: AsJson = False,
) -> None:
    """Score again what failed or is pending."""
    from tracejury_cli.scoring_days import retry_traces
    from tracejury_cli.views.summary import show_summary
    from tracejury_cli.wiring import with_runtime

    settings = load_settings(experiment=experiment, warehouse=warehouse, judge_credential=judge_credential)
    day = None if date is None else parse_day(date, settings.zone)
    count, summaries = with_runtime(settings, lambda runtime: retry_traces(runtime, day))
    if as_json:
        print_json({"retried": count, "days": [summary.as_json() for summary in summaries]})
    else:
        print(f"Retried {count} traces." if count else "Nothing is failed or pending.")
        for summary in summaries:
            show_summary(summary, "the whole day")
    raise typer.Exit(not all(summary.is_clean for summary in summaries))


@app.command()
def doctor(
    experiment: Experiment = None,
    warehouse: Warehouse = None,
    judge_credential: JudgeCredential = None,
    as_json: AsJson = False,
) -> None:
    """Check the set-up, and that the stored numbers add up."""
    from tracejury_cli.doctor import examine

    checks = examine(
        load_settings(experiment=experiment, warehouse=warehouse, judge_credential=judge_credential)
    )
    healthy = all(each.status != "problem" for each in checks)
    if as_json:
        print_json({"ok": healthy, "checks": [each._asdict() for each in checks]})
    else:
        styles = {"ok": "green", "note": "yellow", "problem": "red"}
        for check, state, sentence in checks:
            say(f"{state:8}{check:12}{sentence}", styles[state])
    raise typer.Exit(not healthy)
