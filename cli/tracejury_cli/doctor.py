"""Checks each part of the set-up, and goes on when one fails."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from tracejury.errors import TracejuryError
from tracejury.messaging.bus import Bus
from tracejury.settings import Settings
from tracejury.tracking.store import open_store
from tracejury_cli.local.private_nats import nats_url
from tracejury_cli.wiring import open_masker
from tracejury_reporter.health import check_backlog, check_database, check_invariants
from tracejury_scorer.health import check_judge, check_scorers, check_traces


class Check(NamedTuple):
    check: str
    status: str  # ok, note or problem
    message: str


def examine(settings: Settings) -> list[Check]:
    parts: dict[str, Callable[[Settings], tuple[str, str]]] = {
        "scorers": check_scorers,
        "database": check_database,
        "nats": _nats,
        "mlflow": _mlflow,
        "traces": check_traces,
        "judge": check_judge,
        "backlog": check_backlog,
        "invariants": check_invariants,
    }
    checks: list[Check] = []
    for name, check in parts.items():
        try:
            open_masker(settings)  # starts masked logging
            checks.append(Check(name, *check(settings)))
        except TracejuryError as problem:
            repeated = any(each.message == str(problem) for each in checks)
            checks.append(
                Check(name, "note", "Not checked.") if repeated else Check(name, "problem", str(problem))
            )
    return checks


def _nats(settings: Settings) -> tuple[str, str]:
    async def reach(url: str) -> str:
        bus = Bus(url, settings)
        await bus.connect()
        await bus.close()
        return bus.address

    with nats_url(settings) as url:
        address = asyncio.run(reach(url))
    return "ok", f"{address if settings.nats_url else 'a private server'}, with JetStream"


def _mlflow(settings: Settings) -> tuple[str, str]:
    return "ok", open_store(settings).describe()
