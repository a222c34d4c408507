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
    from tracejury_cli.reviewing import open_review, replay
    from tracejury_cli.views.calibration import show_proposal

    proposal = replay(open_review(reviewer), trace_id, scorer)
    show_proposal(proposal, as_json)
    raise typer.Exit(proposal.replay is None)


@app.command("list")
def list_examples(as_json: AsJson = False) -> None:
    """List the adopted examples, and those that wait for a decision."""
    from tracejury_cli.reviewing import open_review
    from tracejury_cli.views.calibration import show_proposals

    show_proposals(open_review().proposals(), as_json)


@app.command("discard", help="Drop a proposed example, or withdraw an adopted one.")
@app.command("adopt", help="Add a replayed example to its judge, which makes a new scorer version.")
def decide(
    context: typer.Context, number: Number, reviewer: Reviewer = None, as_json: AsJson = False
) -> None:
    from tracejury_cli.reviewing import open_review
    from tracejury_cli.views.calibration import show_proposal

    show_proposal(open_review(reviewer).decide_example(number, context.info_name == "adopt"), as_json)
