"""`golden run`."""

import json
import sys
from contextlib import redirect_stdout
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from tracejury.errors import BadInput
from tracejury_cli.commands.options import (
    AsJson,
    Experiment,
    GoldenVersion,
    Hypothesis,
    JudgeCredential,
    JudgeParallel,
    Margin,
    Target,
    Warehouse,
    margin_of,
    rate_of,
)
from tracejury_cli.commands.scoring import Trigger

app = typer.Typer()


class Kind(StrEnum):
    SINGLE = "single"
    MULTI = "multi"
    BOTH = "both"


def _text(meaning: str, metavar: str) -> Any:
    return Option(help=meaning, metavar=metavar)


@app.command("run")
def run_golden_set(
    set_name: Annotated[str | None, Option("--set", help="Needed if there are several.", metavar="S")] = None,
    golden_version: GoldenVersion = None,
    experiment: Experiment = None,
    agent_url: Annotated[str | None, _text("A base URL, or the endpoint's own.", "URL")] = None,
    agent_callable: Annotated[str | None, _text("A Python agent instead.", "FILE.py:FUNCTION")] = None,
    agent_api: Annotated[str | None, _text("chat (the default), responses or json.", "API")] = None,
    agent_model: Annotated[str | None, _text("The request's model.", "NAME")] = None,
    agent_request: Annotated[str | None, _text('A body such as {"q": "{{question}}"}.', "JSON")] = None,
    agent_answer_path: Annotated[str | None, _text("Where the reply has its answer.", "PATH")] = None,
    agent_parallel: Annotated[int | None, _text("Cases asked at once (default 4).", "N")] = None,
    agent_timeout: Annotated[float | None, _text("For each answer (default 120).", "SECONDS")] = None,
    kind: Annotated[
        Kind, Option(help="Single-turn cases, conversations or both.", case_sensitive=False)
    ] = Kind.BOTH,
    variant: Annotated[str | None, _text("A label for this build of the agent.", "LABEL")] = None,
    spec: Annotated[Path | None, _text("The variant's settings: JSON, YAML or TOML.", "FILE")] = None,
    target: Target = None,
    margin: Margin = None,
    hypothesis: Hypothesis = None,
    repeats: Annotated[int, Option(min=1, max=100, help="Attempts at each case.", metavar="K")] = 1,
    fresh: Annotated[bool, Option("--fresh", help="Do not resume an unfinished run.")] = False,
    fail_under: Annotated[str | None, _text("Exit 1 if pass@1 is lower: 0.9 or 90%.", "RATE")] = None,
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help="Exit 1 if a case is newly failing.")
    ] = False,
    junit: Annotated[Path | None, _text("Also write JUnit XML.", "FILE")] = None,
    judge_parallel: JudgeParallel = None,
    run_kind: Annotated[str | None, _text("A word for the run's name.", "KIND")] = None,
    trigger: Annotated[Trigger, Option(help="periodic makes a nightly run.")] = Trigger.MANUAL,
    leave_scoring: Annotated[
        bool, Option("--leave-scoring", help="Wait for running scorer replicas; needs no judge key.")
    ] = False,
    warehouse: Warehouse = None,
    judge_credential: JudgeCredential = None,
    as_json: AsJson = False,
) -> None:
    """Ask the agent a golden set, score its answers and report."""
    from tracejury.service.runtime import Runtime
    from tracejury.settings import load_settings
    from tracejury_cli.output import note, print_json, progress_bar
    from tracejury_cli.trigger import recorded_trigger
    from tracejury_cli.views.golden_run import golden_json, show_golden
    from tracejury_cli.waiting import work_off
    from tracejury_cli.wiring import with_runtime
    from tracejury_runner.agents import open_agent
    from tracejury_runner.app import run_golden
    from tracejury_runner.finishing import Outcome
    from tracejury_runner.junit import junit_xml
    from tracejury_runner.plan import Plan, declaration
    from tracejury_runner.sets.versions import version_of
    from tracejury_scorer.waiting import announced

    settings = load_settings(
        experiment=experiment,
        judge_parallel=judge_parallel,
        warehouse=warehouse,
        judge_credential=judge_credential,
        # A flag for one kind of agent overrides a setting for the other.
        agent_url=agent_url or ("" if agent_callable else None),
        agent_callable=agent_callable or ("" if agent_url else None),
        agent_api=agent_api,
        agent_model=agent_model,
        agent_request=_template(agent_request),
        agent_answer_path=agent_answer_path,
        agent_parallel=agent_parallel,
        agent_timeout=agent_timeout,
    )
    settings.require_experiment()
    label, declared = declaration(settings, variant, spec, target, margin_of(margin), hypothesis)
    version = version_of(settings, set_name, golden_version)
    occasion = (recorded_trigger(trigger.value), run_kind or Plan.run_kind)
    gates = (rate_of("--fail-under", fail_under), fail_on_regression)
    plan = Plan(version, label, kind.value, repeats, *occasion, fresh, *gates, declared)
    wait = partial(work_off, scoring=not leave_scoring)

    async def run(runtime: Runtime) -> Outcome:
        async with announced(runtime, scoring=not leave_scoring):
            return await run_golden(runtime, plan, agent, wait, note, progress_bar)

    with redirect_stdout(sys.stderr):  # a Python agent may print
        agent = open_agent(settings)
        if junit:
            _write(junit, None)
        outcome = with_runtime(settings, run)
    if as_json:
        print_json(golden_json(outcome))
    else:
        show_golden(outcome)
    if junit:
        _write(junit, junit_xml(outcome.report, outcome.objections))
    raise typer.Exit(not outcome.is_clean)


def _template(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise BadInput(
            f'--agent-request is not JSON ({error}): write it as {{"q": "{{{{question}}}}"}}.'
        ) from None


def _write(path: Path, content: bytes | None) -> None:
    """Writes the file. With no content it only tries, so that a wrong path is told before the run."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        is_new = not path.exists()
        with path.open("ab" if content is None else "wb") as file:
            file.write(content or b"")
        if content is None and is_new:
            path.unlink()
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None
