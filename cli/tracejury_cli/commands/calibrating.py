"""`review calibrate`."""

from typing import Annotated

import typer
from typer import Argument, Option

from tracejury_cli.commands.options import AsJson

Trace = Annotated[str, Argument(help="The answer's trace id.")]
Scorer = Annotated[str, Argument(help="The scorer's name.")]
Reviewer = Annotated[str | None, Option(help="Your name (default: your login).", metavar="NAME")]
Number = Annotated[int, Argument(help="The example's number.")]

app = typer.Typer()


@app.command()
def propose(trace_id: Trace, scorer: Scorer, reviewer: Reviewer = None, as_json: AsJson = False) -> None:
    """Try a verdict that you overruled as an example, on the other reviewed turns."""
    from tracejury_cli.reviewing import Desk
    from tracejury_cli.views.calibration import show_proposal

    proposal = Desk(reviewer).replay(trace_id, scorer)
    show_proposal(proposal, as_json)
    raise typer.Exit(proposal.replay is None)


@app.command("list")
def list_examples(as_json: AsJson = False) -> None:
    """List the adopted examples, and those that wait for a decision."""
    from tracejury_cli.reviewing import Desk
    from tracejury_cli.views.calibration import show_proposals
    from tracejury_reporter.review.calibration import standing_proposals

    with Desk().db.read() as connection:
        show_proposals(standing_proposals(connection), as_json)


@app.command()
def adopt(number: Number, reviewer: Reviewer = None, as_json: AsJson = False) -> None:
    """Add a replayed example to its judge, which makes a new scorer version."""
    _decide(number, reviewer, as_json, adopting=True)


@app.command()
def discard(number: Number, reviewer: Reviewer = None, as_json: AsJson = False) -> None:
    """Drop a proposed example, or withdraw an adopted one."""
    _decide(number, reviewer, as_json, adopting=False)


def _decide(number: int, reviewer: str | None, as_json: bool, adopting: bool) -> None:
    from tracejury_cli.reviewing import Desk
    from tracejury_cli.views.calibration import show_proposal
    from tracejury_reporter.review import calibration

    desk = Desk(reviewer)
    with desk.db.write() as connection:
        (calibration.adopt if adopting else calibration.discard)(connection, number, desk.reviewer)
        proposal = calibration.load_proposal(connection, number)
    show_proposal(proposal, as_json)
