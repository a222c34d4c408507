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
    from tracejury.checking import check_transcripts
    from tracejury.formats.transcripts import read_transcripts
    from tracejury.scorers.rules import read_rules
    from tracejury.settings import load_settings
    from tracejury_cli.output import note
    from tracejury_cli.views.check import show_check

    only = [name.strip() for names in scorer or () for name in names.split(",")]
    unanswered: list[str] = []
    transcripts = read_transcripts(file, on_unanswered=unanswered.append)
    results = check_transcripts(transcripts, load_settings(), only, read_rules(rules) if rules else None)
    clean = show_check(results, as_json)
    if unanswered:
        note(f"Left out, because no question in them has an answer: {len(unanswered)} of the conversations.")
    raise typer.Exit(0 if clean else 1)
