"""`audit`: what the pages under /review/audit do."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tracejury.days import parse_day
from tracejury.errors import BadInput
from tracejury_cli.commands.options import AsJson, Experiment, load_settings
from tracejury_cli.commands.review import Reviewer, Scorer
from tracejury_cli.output import note, print_result

if TYPE_CHECKING:
    from tracejury_reporter.review.audit.actions import AuditActions

Number = Annotated[int, Argument(help="The audit's number.")]
Position = Annotated[int, Argument(help="The answer's position in the sample.")]

app = typer.Typer()


class Ruling(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    SKIP = "skip"


def open_audits(reviewer: str | None = None, experiment: str | None = None) -> "AuditActions":
    from tracejury_cli.wiring import open_masker
    from tracejury_reporter.review.audit.actions import AuditActions

    settings = load_settings(experiment=experiment)
    return AuditActions(settings, open_masker(settings), reviewer)


@app.callback(invoke_without_command=True)
def list_audits(context: typer.Context, experiment: Experiment = None, as_json: AsJson = False) -> None:
    """Correct a scorer's rate by blind rulings on a random sample. Alone, it lists the audits."""
    if context.invoked_subcommand:
        if experiment or as_json:
            raise BadInput(f"Put the options after `audit {context.invoked_subcommand}`.")
        return
    from tracejury_cli.views.audit import show_audits

    actions = open_audits(experiment=experiment)
    found = actions.audits()
    record = {"audits": [each.as_json() for each in found]}
    print_result(as_json, record, show_audits, found, actions.settings.language)


@app.command()
def draw(
    scorer: Scorer,
    experiment: Experiment = None,
    since: Annotated[str | None, Option(help="First day (default: a week in all).", metavar="DAY")] = None,
    until: Annotated[
        str | None, Option(help="Last day (default: the latest that has ended).", metavar="DAY")
    ] = None,
    size: Annotated[int | None, Option(help="Answers to rule on (default 100).", metavar="N")] = None,
    reviewer: Reviewer = None,
    as_json: AsJson = False,
) -> None:
    """Draw a random sample of a period's verdicts."""
    from tracejury_cli.views.audit import show_audits
    from tracejury_reporter.review.audit.sample import USUAL_SIZE

    actions = open_audits(reviewer, experiment)
    zone = actions.settings.zone
    first, last = (None if day is None else parse_day(day, zone) for day in (since, until))
    audit, is_new = actions.draw(scorer, first, last, USUAL_SIZE if size is None else size)
    if not is_new:
        note(
            f"Audit {audit.number} is of these very verdicts, so none was drawn. `audit enlarge` adds to it."
        )
    print_result(as_json, audit.as_json(), show_audits, [audit], actions.settings.language)


@app.command()
def enlarge(
    number: Number,
    size: Annotated[int, Option(help="Answers that it should have in all.", metavar="N")],
    as_json: AsJson = False,
) -> None:
    """Add answers to an audit's sample."""
    from tracejury_cli.views.audit import show_audits

    actions = open_audits()
    audit = actions.enlarge(number, size)
    print_result(as_json, audit.as_json(), show_audits, [audit], actions.settings.language)


@app.command("next")
def take_next(number: Number, reviewer: Reviewer = None, as_json: AsJson = False) -> None:
    """Show the next answer to rule on, without the scorer's verdict."""
    _show_next(open_audits(reviewer), number, as_json)


@app.command()
def rule(
    number: Number,
    position: Position,
    ruling: Annotated[Ruling, Argument(help="Skip only if you cannot tell.", case_sensitive=False)],
    reviewer: Reviewer = None,
    as_json: AsJson = False,
) -> None:
    """Rule on an answer, and show the next."""
    actions = open_audits(reviewer)
    actions.rule(number, position, ruling)
    _show_next(actions, number, as_json)


@app.command()
def show(
    number: Number,
    position: Annotated[int | None, Argument(help="One answer's position (default: all).")] = None,
    reviewer: Reviewer = None,
    as_json: AsJson = False,
) -> None:
    """Show an audit's answers, without the scorer's verdicts."""
    from tracejury_cli.views.audit import show_items

    items = open_audits(reviewer).items(number, position)
    print_result(as_json, {"items": [each.as_json() for each in items]}, show_items, items)


@app.command()
def reread(number: Number, position: Position, reviewer: Reviewer = None, as_json: AsJson = False) -> None:
    """Read an answer whose text has expired from MLflow again, and show it."""
    from tracejury_cli.views.audit import show_items

    item = open_audits(reviewer).read_again(number, position)
    print_result(as_json, {"items": [item.as_json()]}, show_items, [item])


def _show_next(actions: "AuditActions", number: int, as_json: bool) -> None:
    from tracejury_cli.views.audit import show_audits, show_items

    if item := actions.take_next(number):
        print_result(as_json, {"next": item.as_json(), "audit": None}, show_items, [item])
    else:
        audit = actions.audit(number)
        record = {"next": None, "audit": audit.as_json()}
        print_result(as_json, record, show_audits, [audit], actions.settings.language)
