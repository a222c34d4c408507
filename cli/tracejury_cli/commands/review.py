"""`review`: what the pages under /review do."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from tracejury.days import parse_day
from tracejury.errors import BadInput
from tracejury_cli.commands.options import AsJson, Experiment, GoldenSet, load_settings
from tracejury_cli.output import note

if TYPE_CHECKING:
    from tracejury_reporter.review.actions import ReviewActions

Category = Annotated[
    str | None, Option(help="Corrects the category; '' restores the suggestion.", metavar="NAME")
]
Owner = Annotated[str | None, Option(help="Corrects the owner; '' restores the category's.", metavar="NAME")]
Revision = Annotated[
    int | None, Option(min=0, help="Refuse if the item is no longer as `show` gave it.", metavar="N")
]
Note = Annotated[str | None, Option(help="Why.")]
Trace = Annotated[str, Argument(help="The answer's trace id.")]
Scorer = Annotated[str, Argument(help="The scorer's name.")]
Reviewer = Annotated[str | None, Option(help="Your name (default: your login).", metavar="NAME")]
Number = Annotated[int, Argument(help="The example's number.")]

app = typer.Typer()
calibrate = typer.Typer()
app.add_typer(calibrate, name="calibrate", help="Give a judge examples.", no_args_is_help=True)


class Status(StrEnum):
    OPEN = "open"
    ACCEPTED = "accepted"
    TURNED_DOWN = "turned_down"


def open_review(reviewer: str | None = None, experiment: str | None = None) -> "ReviewActions":
    from tracejury_cli.wiring import open_masker
    from tracejury_reporter.review.actions import ReviewActions

    settings = load_settings(experiment=experiment)
    return ReviewActions(settings, open_masker(settings), reviewer, note)


@app.command("list")
def list_queue(
    experiment: Experiment = None,
    date: Annotated[str | None, Option(help="Only this day's answers.", metavar="DAY")] = None,
    scorer: Annotated[str | None, Option(help="Only answers that it failed.", metavar="NAME")] = None,
    category: Annotated[str | None, Option(metavar="NAME")] = None,
    owner: Annotated[str | None, Option(metavar="NAME")] = None,
    status: Status = Status.OPEN,
    left_out: Annotated[
        bool, Option("--left-out", help="The failed answers that are like a golden case or a decided one.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List the dislikes and candidates that wait for review."""
    from tracejury_cli.views.review import show_queue
    from tracejury_reporter.review.queue import Filters
    from tracejury_reporter.review.reviews import ReviewStatus

    review = open_review(experiment=experiment)
    day = parse_day(date, review.settings.zone) if date else None
    show_queue(review.queue(Filters(ReviewStatus(status), day, scorer, category, owner, left_out)), as_json)


@app.command()
def show(trace_id: Trace, as_json: AsJson = False) -> None:
    """Show an answer with its thumbs, figures, verdicts and steps."""
    from tracejury_cli.views.review import show_item

    show_item(open_review().item(trace_id), as_json)


@app.command()
def reread(trace_id: Trace, as_json: AsJson = False) -> None:
    """Read an answer whose text has expired from MLflow again, and show it."""
    from tracejury_cli.views.review import show_item

    show_item(open_review().read_again(trace_id), as_json)


@app.command()
def assign(
    trace_id: Trace,
    category: Category = None,
    owner: Owner = None,
    revision: Revision = None,
    reviewer: Reviewer = None,
    as_json: AsJson = False,
) -> None:
    """Correct an item's category or owner."""
    if category is None and owner is None:
        raise typer.BadParameter("give --category, --owner or both.")
    _decide(reviewer, as_json, "assign", trace_id, revision, category, owner)


@app.command("take-back", help="Take a new case, or a change to a published one, out of the draft.")
@app.command("reopen", help="Put an item back in the queue, and take its case out of the draft.")
@app.command("turn-down", help="Take an item out of the queue without making a case of it.")
def change_status(
    context: typer.Context,
    trace_id: Trace,
    revision: Revision = None,
    reviewer: Reviewer = None,
    as_json: AsJson = False,
) -> None:
    _decide(reviewer, as_json, str(context.info_name).replace("-", "_"), trace_id, revision)


def _decide(reviewer: str | None, as_json: bool, *decision: Any) -> None:
    from tracejury_cli.views.review import show_state

    show_state(open_review(reviewer).decide(*decision), as_json)


@app.command("disagree", help="Say that a scorer's verdict is wrong.")
@app.command("agree", help="Say that a scorer's verdict is right.")
def judge(
    context: typer.Context,
    trace_id: Trace,
    scorer: Scorer,
    note: Note = None,
    reviewer: Reviewer = None,
    as_json: AsJson = False,
) -> None:
    from tracejury_cli.views.review import show_state

    show_state(open_review(reviewer).judge(trace_id, scorer, context.info_name == "agree", note), as_json)


@app.command()
def accept(
    trace_id: Trace,
    question: Annotated[str | None, Option(help="Default: as the user asked it.")] = None,
    earlier: Annotated[
        list[str] | None,
        Option(help="A question to ask first. May be repeated. Default: those of its conversation."),
    ] = None,
    alone: Annotated[bool, Option("--alone", help="Ask it without the earlier questions.")] = False,
    expected_answer: str | None = None,
    guideline: Annotated[list[str] | None, Option(help="What the answer must do. May be repeated.")] = None,
    expected_tools: str | None = None,
    expected_arguments: str | None = None,
    expected_sources: str | None = None,
    grader: Annotated[str | None, Option(help="The scorer that defines success.", metavar="NAME")] = None,
    set_name: GoldenSet = None,
    category: Category = None,
    owner: Owner = None,
    revision: Revision = None,
    reviewer: Reviewer = None,
    as_json: AsJson = False,
) -> None:
    """Put a case in a golden set's draft, or change it. Expectations are written as in a set's file."""
    from tracejury_reporter.review.cases import as_paragraphs

    if alone and earlier:
        raise typer.BadParameter("give --earlier or --alone, not both.")
    given = {
        "earlier": as_paragraphs(earlier or ()) if earlier or alone else None,
        "question": question,
        "expected_answer": expected_answer,
        "guidelines": "\n".join(guideline) if guideline else None,
        "expected_tools": expected_tools,
        "expected_arguments": expected_arguments,
        "expected_sources": expected_sources,
        "grader": grader,
    }
    _decide(reviewer, as_json, "accept", trace_id, revision, category, owner, given, set_name)


@app.command()
def draft(set_name: GoldenSet = None, as_json: AsJson = False) -> None:
    """Show what publishing would change, and the code that publishes it."""
    from tracejury_cli.views.review import show_draft

    show_draft(open_review().draft(set_name), as_json, published=False)


@app.command()
def publish(
    code: Annotated[
        str | None, Argument(help="From `review draft`. Without it, you are shown the draft and asked.")
    ] = None,
    set_name: GoldenSet = None,
    reviewer: Reviewer = None,
    as_json: AsJson = False,
) -> None:
    """Make the draft the next version, if it is still the one that you saw."""
    from tracejury_cli.views.review import show_draft

    review = open_review(reviewer)
    if code and (done := review.published(code)):
        note("That draft had been published already.")
        show_draft(done, as_json, published=True)
        return
    seen = review.draft(set_name)
    if not seen.changes:
        show_draft(seen, as_json, published=False)
        return
    if code is None:
        if as_json or not sys.stdin.isatty():
            raise BadInput("Nobody has seen this draft: give the code that `tracejury review draft` prints.")
        show_draft(seen, as_json, published=False)
        typer.confirm("Publish it now?", abort=True)
    show_draft(review.publish(seen.set_name, code or seen.code), as_json, published=True)


@calibrate.command()
def propose(trace_id: Trace, scorer: Scorer, reviewer: Reviewer = None, as_json: AsJson = False) -> None:
    """Try a verdict that you overruled as an example, on the other reviewed turns."""
    from tracejury_cli.reviewing import replay
    from tracejury_cli.views.review import show_proposal

    proposal = replay(open_review(reviewer), trace_id, scorer)
    show_proposal(proposal, as_json)
    raise typer.Exit(proposal.replay is None)


@calibrate.command("list")
def list_examples(
    experiment: Annotated[str | None, Option(help="Only this experiment's.", metavar="NAME")] = None,
    past: Annotated[bool, Option("--past", help="Those that were withdrawn or discarded.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the adopted examples, and those that wait for a decision."""
    from tracejury_cli.views.review import show_proposals

    show_proposals(open_review().proposals(experiment, past), as_json)


@calibrate.command("discard", help="Drop a proposed example, or withdraw an adopted one.")
@calibrate.command("adopt", help="Add a replayed example to its judge, which makes a new scorer version.")
def decide(
    context: typer.Context, number: Number, reviewer: Reviewer = None, as_json: AsJson = False
) -> None:
    from tracejury_cli.views.review import show_proposal

    show_proposal(open_review(reviewer).decide_example(number, context.info_name == "adopt"), as_json)
