"""The traces behind a figure, a page at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.db.queries import crashes
from tracejury.db.queries.accounting import on_day
from tracejury.db.tables.metrics import tool_calls
from tracejury.db.tables.scoring import traces, turns, verdicts
from tracejury.formats.crashes import Crash
from tracejury.verdict import Status
from tracejury_reporter.digest.answers import failure_reasons
from tracejury_reporter.trends.figures import AGENT_ERROR, FAULTY_CALL, DayFigures
from tracejury_reporter.trends.rollup import figures_by_day
from tracejury_reporter.trends.selection import Selection

PAGE = 25


@dataclass(frozen=True)
class Fault:
    """A scorer's failed verdict, a tool's failed call, a crash or, with none named, the agent's error."""

    scorer: str | None = None
    tool: str | None = None
    crashed: bool = False

    def traces_in(self, day: DayFigures) -> tuple[int, list[str] | None]:
        """How many and, if they are few, which."""
        if (name := self.scorer) is not None:
            return day.tallies[name].failed if name in day.tallies else 0, day.few_by_scorer.get(name)
        if (name := self.tool) is not None:
            return day.tools[name].faulty_traces if name in day.tools else 0, day.few_by_tool.get(name)
        return day.crashed if self.crashed else day.errors, None

    @property
    def of_traces(self) -> sa.ColumnElement[bool]:
        # Scalar subqueries: given EXISTS, PostgreSQL may search all verdicts instead of looking the day's up.
        if self.scorer is not None:
            mine = (verdicts.c.trace_id == traces.c.id) & (verdicts.c.scorer == self.scorer)
            return sa.select(verdicts.c.status).where(mine).scalar_subquery() == Status.FAILED
        if self.tool is not None:
            mine = (tool_calls.c.trace_id == traces.c.id) & (tool_calls.c.tool == self.tool)
            return sa.select(sa.func.count()).where(mine, FAULTY_CALL).scalar_subquery() > 0
        return crashes.CRASHED if self.crashed else AGENT_ERROR


class Failure(NamedTuple):
    trace_id: str
    started_ms: int
    question: str | None  # None when the trace was not read, or its text has expired
    failed: dict[str, str]  # why, by scorer
    crash: Crash | None


def failures(
    connection: sa.Connection, selection: Selection, fault: Fault, page: int
) -> tuple[list[Failure], int]:
    """That page, counted from 1, of the newest first; and how many there are in all."""
    days = figures_by_day(connection, selection)
    skip, started = (page - 1) * PAGE, dict[str, int]()
    newest = sa.select(traces.c.id, traces.c.started_ms).order_by(traces.c.started_ms.desc(), traces.c.id)
    for day, figures in reversed(days.items()):
        count, few = fault.traces_in(figures)
        if skip < count and len(started) < PAGE:
            searched = on_day(selection.experiment_id, day) & selection.stream.of_traces & fault.of_traces
            query = newest.where(traces.c.id.in_(few) if few else searched)
            started.update(connection.execute(query.offset(skip).limit(PAGE - len(started))).all())
        skip = max(0, skip - count)
    asked = sa.select(turns.c.trace_id, turns.c.question).where(turns.c.trace_id.in_(started))
    questions = dict(connection.execute(asked).all())
    reasons = failure_reasons(connection, list(started))
    causes = {each.trace_id: each.crash for each in crashes.listed(connection, traces.c.id.in_(started))}
    found = [
        Failure(each, at, questions.get(each), reasons[each], causes.get(each))
        for each, at in started.items()
    ]
    return found, sum(fault.traces_in(each)[0] for each in days.values())
