"""Checks each part of the set-up, and goes on when one fails."""

import asyncio
import time
from collections.abc import Callable
from typing import Literal, NamedTuple

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries import invariants
from tracejury.db.queries.accounting import NO_JUDGE
from tracejury.db.states import State
from tracejury.db.tables.scoring import traces, work
from tracejury.errors import TracejuryError
from tracejury.formats import NoTurn, Reader
from tracejury.judge import Judge
from tracejury.messaging.bus import Bus
from tracejury.scorers.running import score_turn
from tracejury.scorers.selection import select_scorers
from tracejury.settings import Settings
from tracejury.tracking.store import open_store
from tracejury.turn import Turn
from tracejury.verdict import Status
from tracejury_cli.local.private_nats import nats_url
from tracejury_cli.wiring import open_masker

Level = Literal["ok", "note", "problem"]
_STUCK_SECONDS = 3600


class Check(NamedTuple):
    check: str
    status: Level
    message: str


def examine(settings: Settings) -> list[Check]:
    parts: dict[str, Callable[[Settings], tuple[Level, str]]] = {
        "scorers": _scorers,
        "database": _database,
        "nats": _nats,
        "mlflow": _mlflow,
        "traces": _traces,
        "judge": _judge,
        "backlog": _backlog,
        "invariants": _invariants,
    }
    checks: list[Check] = []
    for name, check in parts.items():
        try:
            checks.append(Check(name, *check(settings)))
        except TracejuryError as problem:
            repeated = any(each.message == str(problem) for each in checks)
            checks.append(
                Check(name, "note", "Not checked.") if repeated else Check(name, "problem", str(problem))
            )
    return checks


def _scorers(settings: Settings) -> tuple[Level, str]:
    return "ok", ", ".join(select_scorers(settings).names)


def _database(settings: Settings) -> tuple[Level, str]:
    return "ok", f"{Database.open(settings).url}, schema up to date"


def _nats(settings: Settings) -> tuple[Level, str]:
    async def reach(url: str) -> str:
        bus = Bus(url, settings)
        await bus.connect()
        try:
            await bus.declare_stream()
            return bus.address
        finally:
            await bus.close()

    with nats_url(settings) as url:
        address = asyncio.run(reach(url))
    return "ok", f"{address if settings.nats_url else 'a private server'}, with JetStream"


def _mlflow(settings: Settings) -> tuple[Level, str]:
    store = open_store(settings)
    store.probe()
    return "ok", store.address


def _traces(settings: Settings) -> tuple[Level, str]:
    if not settings.experiment:
        return "note", "No experiment is named: pass --experiment to check that its traces can be read."
    store, reader = open_store(settings), Reader(settings)
    infos = store.newest(store.experiment(settings.experiment).id, 10)
    small = [info for info in infos if (info.size_bytes or 0) <= settings.max_trace_mb * 1e6]
    misses = [read for info in small if isinstance(read := reader.read(store.trace(info.id)), NoTurn)]
    if not small:
        return "note", f"Experiment {settings.experiment!r} has no traces to read yet."
    if len(misses) == len(small):
        return "problem", f"None of the newest {len(small)} traces can be scored: {misses[0].detail}"
    return "ok", f"{len(small) - len(misses)} of the newest {len(small)} have a question and an answer"


def _judge(settings: Settings) -> tuple[Level, str]:
    """Costs one small request."""
    judge = Judge.open(settings)
    if judge is None:
        return "note", NO_JUDGE
    selection = select_scorers(settings.model_copy(update={"scorers_off": []}))
    turn = Turn(question="What is a dividend?", answer="A share of profit that a company pays to its owners.")
    asking = score_turn(turn, selection, ["relevance_to_query"], open_masker(settings), judge)
    (score,) = asyncio.run(asking).scores
    if score.verdict.status == Status.ERRORED:
        return "problem", score.verdict.reason
    return "ok", f"{settings.judge_model} answers"


def _backlog(settings: Settings) -> tuple[Level, str]:
    with Database.open(settings).read() as connection:
        count = sa.select(sa.func.count())
        stuck = connection.scalar(count.where(work.c.due_at < time.time() - _STUCK_SECONDS))
        failed = connection.scalar(count.where(traces.c.state == State.FAILED))
        pending = connection.scalar(count.where(traces.c.state.in_([State.PENDING, State.QUEUED])))
    if stuck:
        return "problem", f"{stuck} events have waited over an hour: is `tracejury serve` or `up` running?"
    if failed or pending:
        return "note", f"{failed} traces are set aside and {pending} pending: see `status`, then `retry`."
    return "ok", "nothing failed or pending"


def _invariants(settings: Settings) -> tuple[Level, str]:
    with Database.open(settings).read() as connection:
        broken = invariants.broken_lately(connection)
    if not broken:
        return "ok", f"all 0: {', '.join(invariants.MEANINGS.values())}"
    runs = [f"Run {name} has {invariants.in_words(counts)}." for name, counts in broken.items()]
    more = f" So do {len(runs) - 5} more." if runs[5:] else ""
    return "problem", f"{' '.join(runs[:5])}{more} Such numbers are in doubt: mend the cause, and run again."
