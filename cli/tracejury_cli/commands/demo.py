"""`demo`."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(serve: Annotated[bool, typer.Option("--serve", help="Keep it all up, to browse.")] = False) -> None:
    """Try everything on a sample agent and a private MLflow."""
    from tracejury.settings import load_settings
    from tracejury_cli.demo import run_demo

    raise typer.Exit(not run_demo(load_settings(), serve))
