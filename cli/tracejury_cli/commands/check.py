"""`tracejury check`: scorers on a file, with no server."""

from pathlib import Path
from typing import Annotated

import typer

from tracejury_cli.commands.options import AsJson, Rules

app = typer.Typer()


@app.command()
def check(
    file: Annotated[Path, typer.Argument(help='JSON Lines of {"id", "messages"}.', metavar="FILE")],
    rules: Rules = None,
    scorer: Annotated[
        list[str] | None, typer.Option(help="Run only this scorer. May be repeated.", metavar="NAME")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score chat transcripts with no server, to try and tune scorers."""
    import asyncio

    from tracejury.scorers.rules import read_rules
    from tracejury.settings import load_settings
    from tracejury_cli.checking import check_file

    work = check_file(file, load_settings(), read_rules(rules) if rules else None, scorer or [], as_json)
    raise typer.Exit(0 if asyncio.run(work) else 1)
