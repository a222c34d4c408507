"""`serve` and `up`."""

from enum import StrEnum
from typing import Annotated, Any

import typer
from typer import Option

from tracejury.errors import BadInput
from tracejury_cli.commands.options import (
    Experiment,
    FetchParallel,
    JudgeCredential,
    JudgeParallel,
    Warehouse,
    load_settings,
)

app = typer.Typer()
Host = Annotated[str | None, Option(help="Address to listen on (default 127.0.0.1).")]


def _port(what: str) -> Any:
    return Option(min=0, max=65535, help=f"{what}; 0 takes any free one.", metavar="PORT")


class Name(StrEnum):
    FETCHER = "fetcher"
    SCORER = "scorer"
    FEEDBACK = "feedback"
    REPORTER = "reporter"


@app.command()
def serve(
    service: Name,
    port: Annotated[int | None, _port("HTTP port")] = None,
    host: Host = None,
    experiment: Experiment = None,
    fetch_parallel: FetchParallel = None,
    judge_parallel: JudgeParallel = None,
    warehouse: Warehouse = None,
    judge_credential: JudgeCredential = None,
) -> None:
    """Run one always-on service."""
    from tracejury_cli.services import serve_until_stopped

    settings = load_settings(
        host=host,
        experiment=experiment,
        fetch_parallel=fetch_parallel,
        judge_parallel=judge_parallel,
        warehouse=warehouse,
        judge_credential=judge_credential,
    )
    serve_until_stopped(settings, {service.value: port})


@app.command()
def up(
    live: Annotated[bool, Option("--live", help="Also score traces as they finish.")] = False,
    experiment: Experiment = None,
    host: Host = None,
    feedback_port: Annotated[int | None, _port("Port of the feedback API (default 8400)")] = None,
    reporter_port: Annotated[int | None, _port("Port of the pages (default 8401)")] = None,
    scorer_port: Annotated[int | None, _port("Port of the scorer's probes and metrics")] = None,
    fetcher_port: Annotated[int | None, _port("Port of the live fetcher's probes and metrics")] = None,
    warehouse: Warehouse = None,
    judge_credential: JudgeCredential = None,
) -> None:
    """Run all the always-on services in one process."""
    from tracejury_cli.services import serve_until_stopped

    if fetcher_port is not None and not live:
        raise BadInput("--fetcher-port is for the live fetcher: add --live.")
    settings = load_settings(
        experiment=experiment, host=host, warehouse=warehouse, judge_credential=judge_credential
    )
    ports = {"scorer": scorer_port, "feedback": feedback_port, "reporter": reporter_port}
    serve_until_stopped(settings, {"fetcher": fetcher_port, **ports} if live else ports)
