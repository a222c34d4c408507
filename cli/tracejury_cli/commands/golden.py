"""`golden`: sets of cases, and runs of them against the agent."""

import json
import sys
from contextlib import redirect_stdout
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from tracejury.errors import BadInput
from tracejury_cli.commands.options import (
    AsJson,
    Experiment,
    GoldenSet,
    GoldenVersion,
    Hypothesis,
    JudgeCredential,
    JudgeParallel,
    Margin,
    Target,
    Warehouse,
    load_settings,
    margin_of,
)
from tracejury_cli.gates import FailUnder, Junit, gate_of, require_writable, write_junit
from tracejury_cli.output import note, print_result, progress_bar
from tracejury_cli.trigger import Trigger, recorded_trigger

app = typer.Typer()


@app.command("import")
def import_set(
    file: Annotated[Path, Argument(help="CSV, XLSX, JSON or YAML, up to 10,000 rows and 20 MB.")],
    set_name: GoldenSet = None,
    rules: Annotated[
        Path | None, Option(help="Compliance rules (default: the last version's).", metavar="FILE")
    ] = None,
    approved_by: Annotated[str | None, Option(help="Who approved these cases.", metavar="NAME")] = None,
    as_json: AsJson = False,
) -> None:
    """Publish a file as a set's next version.

    The same file again changes nothing, and a file with a bad row imports nothing.
    """
    from tracejury_cli.views.golden_sets import show_import
    from tracejury_runner.sets.versions import import_file

    show_import(*import_file(load_settings(), file, set_name, rules, approved_by), as_json)


@app.command("list")
def list_sets(
    set_name: Annotated[str | None, Option("--set", help="Only this set.", metavar="NAME")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the sets, their versions and their drafts."""
    from tracejury_cli.views.golden_sets import show_catalogue
    from tracejury_runner.sets.versions import catalogue

    settings = load_settings()
    show_catalogue(catalogue(settings, set_name), settings.zone, as_json)


@app.command("diff")
def diff_versions(
    old: Annotated[str | None, Argument(help="A version (default: the one before the latest).")] = None,
    new: Annotated[str | None, Argument(help="A version or 'draft' (default: the latest).")] = None,
    set_name: GoldenSet = None,
    as_json: AsJson = False,
) -> None:
    """Show what changed between two versions. `diff draft` shows what publishing would change."""
    from tracejury_cli.views.golden_sets import show_diff
    from tracejury_runner.sets.versions import compare

    show_diff(compare(load_settings(), set_name, old, new), as_json)


@app.command("export")
def export_set(
    file: Annotated[Path | None, Argument(help=".csv, .xlsx or .jsonl (default: print CSV).")] = None,
    set_name: GoldenSet = None,
    golden_version: GoldenVersion = None,
    experiment: Annotated[
        str | None, Option(help="Make an evaluation dataset in this MLflow experiment.", metavar="NAME")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace FILE if it exists.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a version to a file, or to an MLflow evaluation dataset."""
    from tracejury_cli.views.golden_sets import show_export
    from tracejury_runner.sets.versions import export, version_of

    settings = load_settings()
    version = version_of(settings, set_name, golden_version)
    show_export(version, export(settings, version, file, experiment, force), as_json)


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
    fail_under: FailUnder = None,
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help="Exit 1 if a case is newly failing.")
    ] = False,
    junit: Junit = None,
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
    from tracejury_cli.views.golden_run import golden_json, show_golden, unanswered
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
    gate = gate_of(fail_under, fail_on_regression)
    plan = Plan(version, label, kind.value, repeats, *occasion, fresh, gate, declared)
    wait = partial(work_off, scoring=not leave_scoring)

    async def run(runtime: Runtime) -> Outcome:
        async with announced(runtime, scoring=not leave_scoring):
            return await run_golden(runtime, plan, agent, wait, note, progress_bar)

    with redirect_stdout(sys.stderr):  # a Python agent may print
        agent = open_agent(settings)
        if junit:
            require_writable(junit)
        outcome = with_runtime(settings, run)
    print_result(as_json, golden_json(outcome), show_golden, outcome)
    if as_json and outcome.report.is_unanswered:
        note(unanswered(outcome.report))
    if junit:
        write_junit(junit, junit_xml(outcome.report, outcome.gate))
    raise typer.Exit(not outcome.is_clean)


def _template(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise BadInput(
            f'--agent-request is not JSON ({error}): write it as {{"q": "{{{{question}}}}"}}.'
        ) from None
