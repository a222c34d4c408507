"""`status`, `explain`, `retry` and `doctor`: why has this trace no score?"""

from typing import Annotated

import typer

from tracejury_cli.commands.options import AsJson, Date, Experiment, JudgeCredential, Warehouse

app = typer.Typer()


@app.command()
def status(experiment: Experiment = None, date: Date = None, as_json: AsJson = False) -> None:
    """Account for every trace of a day, whichever run scored it."""
    from tracejury.days import parse_day
    from tracejury.settings import load_settings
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
    from tracejury.settings import load_settings
    from tracejury_cli.output import print_json
    from tracejury_cli.views.explanation import show_explanation
    from tracejury_reporter.explanation import explain_trace

    (print_json if as_json else show_explanation)(explain_trace(load_settings(), trace_id.strip()))


@app.command()
def retry(
    experiment: Experiment = None,
    date: Annotated[str | None, typer.Option(help="Only this day (default: all).", metavar="DAY")] = None,
    warehouse: Warehouse = None,
    judge_credential: JudgeCredential = None,
    as_json: AsJson = False,
) -> None:
    """Score again what failed or is pending."""
    from tracejury.days import parse_day
    from tracejury.settings import load_settings
    from tracejury_cli.output import print_json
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
    from tracejury.settings import load_settings
    from tracejury_cli.doctor import examine
    from tracejury_cli.output import print_json, say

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
