"""`problems`: failures, crashes and dislikes, grouped by cause."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tracejury.days import parse_day
from tracejury.errors import BadInput
from tracejury_cli.commands.options import AsJson, Experiment, load_settings
from tracejury_cli.commands.review import Reviewer
from tracejury_cli.output import print_result

if TYPE_CHECKING:
    from tracejury_reporter.problems.decisions import Decisions

Id = Annotated[int, Argument(help="The problem's id.", metavar="ID")]
# An id names its problem in any experiment. A script may still pass this to every command.
AnyExperiment = Annotated[str | None, Option("--experiment", hidden=True)]

app = typer.Typer()


@app.callback(invoke_without_command=True)
def list_problems(
    context: typer.Context,
    experiment: Experiment = None,
    since: Annotated[str | None, Option(help="First day (default: a week in all).", metavar="DAY")] = None,
    until: Annotated[str | None, Option(help="Last day (default: the latest).", metavar="DAY")] = None,
    closed_too: Annotated[bool, Option("--all", help="Resolved and ignored problems too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the open problems: failures, crashes and dislikes, grouped by cause."""
    if command := context.invoked_subcommand:
        if since or until or closed_too or as_json:
            raise BadInput(f"These options are for the list: put those of `{command}` after it.")
        return
    from tracejury_cli.reporting import open_reports
    from tracejury_cli.views.problems import show_listing

    settings = load_settings(experiment=experiment).of_one_experiment()
    first, last = (None if each is None else parse_day(each, settings.zone) for each in (since, until))
    listing = open_reports(settings).of_problems(first, last, closed_too)
    print_result(as_json, listing.as_json(settings.language), show_listing, listing, settings.language)


def _act(
    problem_id: int, as_json: bool, reviewer: str | None, change: "Callable[[Decisions], object] | None"
) -> None:
    from tracejury_cli.views.problems import show_detail, show_heading
    from tracejury_cli.wiring import open_masker
    from tracejury_reporter.problems.actions import ProblemActions

    settings = load_settings()
    actions = ProblemActions(settings, open_masker(settings), reviewer)
    detail = actions.decide(problem_id, change) if change else actions.show(problem_id)
    language = detail.scope.settings.language
    print_result(as_json, detail.as_json(language), show_heading if change else show_detail, detail, language)


@app.command()
def show(problem: Id, as_json: AsJson = False, _: AnyExperiment = None) -> None:
    """Show a problem's days, examples and golden cases."""
    _act(problem, as_json, None, None)


@app.command()
def resolve(problem: Id, reviewer: Reviewer = None, as_json: AsJson = False, _: AnyExperiment = None) -> None:
    """Say that it is fixed. An answer that has it from now on makes it regressed."""
    _act(problem, as_json, reviewer, lambda decisions: decisions.resolve(problem))


@app.command()
def ignore(problem: Id, reviewer: Reviewer = None, as_json: AsJson = False, _: AnyExperiment = None) -> None:
    """Keep it out of the lists and the digest. Its answers are still counted."""
    _act(problem, as_json, reviewer, lambda decisions: decisions.ignore(problem))


@app.command()
def reopen(problem: Id, reviewer: Reviewer = None, as_json: AsJson = False, _: AnyExperiment = None) -> None:
    """Undo resolving, ignoring or merging it."""
    _act(problem, as_json, reviewer, lambda decisions: decisions.reopen(problem))


@app.command()
def assign(
    problem: Id,
    owner: Annotated[str, Argument(help="A person or team; '' restores the category's.")],
    reviewer: Reviewer = None,
    as_json: AsJson = False,
    _: AnyExperiment = None,
) -> None:
    """Give it an owner."""
    _act(problem, as_json, reviewer, lambda decisions: decisions.assign(problem, owner))


@app.command()
def rename(
    problem: Id,
    title: Annotated[str, Argument(help="'' restores the automatic title.")],
    reviewer: Reviewer = None,
    as_json: AsJson = False,
    _: AnyExperiment = None,
) -> None:
    """Give it a title."""
    _act(problem, as_json, reviewer, lambda decisions: decisions.rename(problem, title))


@app.command()
def merge(
    problem: Id,
    into: Annotated[int, Argument(help="The problem that stays.")],
    reviewer: Reviewer = None,
    as_json: AsJson = False,
    _: AnyExperiment = None,
) -> None:
    """Count its answers, and all that it will get, in another problem."""
    _act(problem, as_json, reviewer, lambda decisions: decisions.merge(problem, into))
