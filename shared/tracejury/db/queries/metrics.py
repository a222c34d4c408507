"""The metrics of each scored trace: storing them, and adding them up."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from tracejury.db.tables.metrics import failure_events, price_snapshots, tool_calls, trace_metrics
from tracejury.db.tables.scoring import traces
from tracejury.scorers.metrics.model import FailureClass, TraceMetrics

STORED = sa.exists().where(trace_metrics.c.trace_id == traces.c.id)


def add(connection: sa.Connection, trace_id: str, metrics: TraceMetrics) -> None:
    """For a trace that has none."""
    row = {name: value for name, value in vars(metrics).items() if name in trace_metrics.c}
    connection.execute(trace_metrics.insert(), {"trace_id": trace_id, **row})
    for table in (tool_calls, failure_events):
        parts = enumerate(getattr(metrics, table.name), 1)
        if rows := [{"trace_id": trace_id, "position": number, **vars(part)} for number, part in parts]:
            connection.execute(table.insert(), rows)


def discard(connection: sa.Connection, trace_id: str) -> None:
    if connection.execute(trace_metrics.delete().where(trace_metrics.c.trace_id == trace_id)).rowcount:
        for table in (tool_calls, failure_events):
            connection.execute(table.delete().where(table.c.trace_id == trace_id))


@dataclass(frozen=True)
class ToolFigures:
    calls: int
    span_errors: int
    errors: int  # by the span's status or by the reply's content
    unrecorded: int  # calls with no reply to judge by
    mean_duration_ms: float | None
    error_rate: float | None


@dataclass(frozen=True)
class Aggregate:
    """A mean is over the traces that show it, and None if none does. Of a yes or no, it is a rate."""

    traces: int
    grounded_rate: float | None
    recency_rate: float | None
    loop_rate: float | None
    turns: float | None
    agent_count: float | None
    parallel_worker_count: float | None
    priced_cost_usd: float | None
    hallucination_risks: int
    calls_without_result: int
    dangling_citations: int
    tools: dict[str, ToolFigures]
    failure_events: dict[str, int]  # by class
    price_dates: list[str]  # of the snapshots that the costs rest on
    known: dict[str, int]  # how many traces each mean is over
    tool_error_rate: float | None

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def aggregate(connection: sa.Connection, which: sa.ColumnElement[bool]) -> Aggregate:
    """For the traces that `which` selects."""

    def over(table: sa.Table, *columns: Any) -> sa.Select[Any]:
        return sa.select(*columns).select_from(table.join(traces)).where(which)

    def each_of(function: Callable[[Any], Any], columns: dict[str, Any]) -> dict[str, Any]:
        row = connection.execute(over(trace_metrics, *map(function, columns.values()))).one()
        return dict(zip(columns, row, strict=True))

    count, stored, calls = sa.func.count, trace_metrics.c, tool_calls.c
    means = {"grounded_rate": stored.grounded, "recency_rate": stored.recency, "loop_rate": stored.looped}
    means |= stored["turns", "agent_count", "parallel_worker_count", "priced_cost_usd"].items()
    sums = {"hallucination_risks": stored.hallucination_risk}
    sums |= stored["calls_without_result", "dangling_citations"].items()

    counts = (count(), _sum(~calls.span_ok), _sum(~calls.content_ok), count() - count(calls.content_ok))
    by_tool = over(tool_calls, calls.tool, *counts, _mean(calls.duration_ms), _mean(~calls.content_ok))
    tools = sorted(map(list, connection.execute(by_tool.group_by(calls.tool))))
    kind = failure_events.c.failure_class
    by_class = connection.execute(over(failure_events, kind, count()).group_by(kind))
    failures = dict.fromkeys(map(str, FailureClass), 0) | dict(map(tuple, by_class))
    used = price_snapshots.c.id.in_(over(trace_metrics, stored.snapshot_id))
    return Aggregate(
        traces=connection.scalar(over(trace_metrics, count())) or 0,
        **each_of(_mean, means),
        **each_of(_sum, sums),
        tools={tool: ToolFigures(*figures) for tool, *figures in tools},
        failure_events=failures,
        price_dates=sorted(set(map(str, connection.scalars(sa.select(price_snapshots.c.dated).where(used))))),
        known=each_of(count, means),
        tool_error_rate=connection.scalar(over(tool_calls, _mean(~calls.content_ok))),
    )


def _sum(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    return sa.func.coalesce(sa.func.sum(sa.cast(column, sa.Integer)), 0)


def _mean(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """PostgreSQL averages no booleans, and gives the mean of integers as a Decimal."""
    number = sa.cast(column, sa.Integer) if isinstance(column.type, sa.Boolean) else column
    return sa.func.avg(sa.cast(number, sa.Double))
