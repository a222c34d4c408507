"""`feedback unmatched` and `feedback token`."""

from typing import Annotated

import typer
from typer import Option

from tracejury_cli.commands.options import AsJson

app = typer.Typer()


@app.command()
def unmatched(
    limit: Annotated[int, Option(min=1, max=1_000_000, help="How many to list, newest first.")] = 100,
    as_json: AsJson = False,
) -> None:
    """List the thumbs whose answer has not been found, and say why."""
    from tracejury.settings import load_settings
    from tracejury_cli.output import print_json
    from tracejury_cli.views.unmatched import show_unmatched
    from tracejury_feedback.unmatched import unmatched_thumbs

    totals, thumbs = unmatched_thumbs(load_settings(), limit)
    if as_json:
        print_json({**totals, "thumbs": thumbs})
    else:
        show_unmatched(totals, thumbs)
    raise typer.Exit(bool(thumbs))


@app.command()
def token(as_json: AsJson = False) -> None:
    """Print the bearer token that apps must send."""
    from tracejury.settings import load_settings
    from tracejury_cli.output import print_json
    from tracejury_feedback.api import feedback_token

    value = feedback_token(load_settings())
    if as_json:
        print_json({"token": value})
    else:
        print(value)
