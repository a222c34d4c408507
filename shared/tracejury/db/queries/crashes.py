"""Traces in which the agent ended in an error and gave no answer. The accounting has them as skipped."""

from dataclasses import asdict, dataclass, fields
from datetime import date
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.db.states import Reason
from tracejury.db.tables.metrics import crashes
from tracejury.db.tables.scoring import traces, turns, verdicts
from tracejury.formats.crashes import Crash

CRASHED = sa.exists().where(crashes.c.trace_id == traces.c.id)
# The agent was asked a question. Not by state alone, since an answer may still wait for the judge.
ASKED = sa.or_(
    CRASHED,
    sa.exists().where(verdicts.c.trace_id == traces.c.id),
    traces.c.reason.in_(["no_answer", Reason.NEVER_FINISHED]),
)


@dataclass(frozen=True)
class CrashCounts:
    crashed: int = 0
    total: int = 0  # the questions that were asked

    @property
    def rate(self) -> float | None:
        return self.crashed / self.total if self.total else None

    def as_json(self) -> dict[str, float | None]:
        return {"crashed": self.crashed, "asked": self.total, "crash_rate": self.rate}


class CrashedTrace(NamedTuple):
    trace_id: str
    day: date
    question: str | None
    crash: Crash


def add(connection: sa.Connection, trace_id: str, crash: Crash) -> None:
    """For a trace that has none. `crash` is masked already."""
    connection.execute(crashes.insert().values(trace_id=trace_id, **asdict(crash)))


def discard(connection: sa.Connection, trace_id: str) -> None:
    connection.execute(crashes.delete().where(crashes.c.trace_id == trace_id))


def count(connection: sa.Connection, which: sa.ColumnElement[bool]) -> CrashCounts:
    counts = sa.select(sa.func.count().filter(CRASHED), sa.func.count().filter(ASKED))
    return CrashCounts(*connection.execute(counts.select_from(traces).where(which)).one())


def listed(
    connection: sa.Connection, which: sa.ColumnElement[bool], limit: int | None = None
) -> list[CrashedTrace]:
    """Newest first."""
    facts = (crashes.c[each.name] for each in fields(Crash))
    query = sa.select(traces.c.id, traces.c.day, turns.c.question, *facts)
    query = query.select_from(traces.join(crashes).outerjoin(turns)).where(which)
    rows = connection.execute(query.order_by(traces.c.started_ms.desc(), traces.c.id).limit(limit))
    return [CrashedTrace(trace_id, day, asked or None, Crash(*said)) for trace_id, day, asked, *said in rows]
