"""`judge test`: how good the judge is on cases with known verdicts."""

from typing import Annotated

import typer

from tracejury_cli.commands.options import AsJson, Experiment, JudgeCredential, load_settings, rate_of
from tracejury_cli.output import note, print_result, progress_bar

app = typer.Typer()


@app.command("test")
def examine(
    scorer: Annotated[
        list[str] | None, typer.Option(help="Only this scorer's cases. May be repeated.", metavar="NAME")
    ] = None,
    fail_under: Annotated[
        str | None, typer.Option(help="The accuracy that each scorer needs (default 80%).", metavar="RATE")
    ] = None,
    experiment: Experiment = None,
    judge_parallel: Annotated[int | None, typer.Option(help="Cases asked at once (default 3).")] = None,
    judge_credential: JudgeCredential = None,
    as_json: AsJson = False,
) -> None:
    """Give your judge an exam in Korean and English, and show its accuracy, misses and cost.

    Asks 20 short questions for each built-in judge scorer. Exits 1 unless the judge passes.
    """
    import asyncio

    from tracejury_cli.views.exam import show_exam
    from tracejury_scorer.exam.questions import load_cases
    from tracejury_scorer.exam.results import PASS_MARK
    from tracejury_scorer.exam.running import run_exam

    settings = load_settings(
        experiment=experiment, judge_parallel=judge_parallel, judge_credential=judge_credential
    )
    mark = rate_of("--fail-under", fail_under)
    cases = load_cases([name.strip() for names in scorer or () for name in names.split(",")])
    if settings.judge_model:
        note(f"Asking {settings.judge_model} about {len(cases)} cases.")
    with progress_bar("Asking", len(cases)) as progress:
        results = asyncio.run(run_exam(settings, cases, PASS_MARK if mark is None else mark, progress))
    print_result(as_json, results.as_json(), show_exam, results)
    raise typer.Exit(results.result != "passed")
