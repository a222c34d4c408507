"""`serve` and `up`."""

from enum import StrEnum
from typing import Annotated

import typer
from typer import Option

from tracejury_cli.commands.options import (
    FetchParallel,
    JudgeCredential,
    JudgeParallel,
    Warehouse,
    load_settings,
)

app = typer.Typer()


class Name(StrEnum):
    SCORER = "scorer"
    FEEDBACK = "feedback"
    REPORTER = "reporter"


@app.command()
def serve(
    service: Name,
    port: Annotated[int | None, Option(min=0, max=65535, help="HTTP port; 0 takes any free one.")] = None,
    host: Annotated[str | None, Option(help="Address to listen on (default 127.0.0.1).")] = None,
    fetch_parallel: FetchParallel = None,
    judge_parallel: JudgeParallel = None,
    warehouse: Warehouse = None,
    judge_credential: JudgeCredential = None,
) -> None:
    """Run one always-on service."""
    from tracejury_cli.services import serve_until_stopped

    settings = load_settings(
        host=host,
        fetch_parallel=fetch_parallel,
        judge_parallel=judge_parallel,
        warehouse=warehouse,
        judge_credential=judge_credential,
    )
    serve_until_stopped(settings, {service.value: port})


@app.command()
def up(warehouse: Warehouse = None, judge_credential: JudgeCredential = None) -> None:
    """Run all the always-on services in one process."""
    from tracejury_cli.services import USUAL_PORTS, serve_until_stopped

    settings = load_settings(warehouse=warehouse, judge_credential=judge_credential)
    serve_until_stopped(settings, dict.fromkeys(USUAL_PORTS))
