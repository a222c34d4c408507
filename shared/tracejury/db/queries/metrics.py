"""The metrics of each scored trace: storing them, and adding them up."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from tracejury.db.tables.metrics import failure_events, price_snapshots, tool_calls, trace_metrics
from tracejury.db.tables.scoring import traces
from tracejury.scorers.metrics.model import FailureClass, FailureEvent, ToolCall, TraceMetrics


def save(connection: sa.Connection, trace_id: str, metrics: TraceMetrics) -> None:
    discard(connection, trace_id)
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


def load(connection: sa.Connection, trace_id: str) -> TraceMetrics | None:
    def rows(table: sa.Table) -> list[dict[str, Any]]:
        columns = [column for column in table.c if not column.primary_key]
        query = sa.select(*columns).where(table.c.trace_id == trace_id).order_by(*table.primary_key)
        return [row._asdict() for row in connection.execute(query)]

    if not (found := rows(trace_metrics)):
        return None
    calls = tuple(ToolCall(**row) for row in rows(tool_calls))
    events = tuple(
        FailureEvent(FailureClass(row.pop("failure_class")), **row) for row in rows(failure_events)
    )
    return TraceMetrics(**found[0], tool_calls=calls, failure_events=events)


@dataclass(frozen=True)
class Mean:
    """Over the traces that show it. Of a yes or no, the mean is a rate."""

    total: float
    known: int

    @property
    def value(self) -> float | None:
        return self.total / self.known if self.known else None


@dataclass(frozen=True)
class ToolFigures:
    calls: int
    span_errors: int
    errors: int  # by the span's status or by the reply's content
    unrecorded: int  # calls with no reply to judge by
    mean_duration_ms: float | None

    @property
    def error_rate(self) -> float | None:
        return Mean(self.errors, self.calls - self.unrecorded).value


@dataclass(frozen=True)
class Aggregate:
    traces: int
    grounded_rate: Mean
    recency_rate: Mean
    loop_rate: Mean
    turns: Mean
    agent_count: Mean
    parallel_worker_count: Mean
    priced_cost_usd: Mean
    hallucination_risks: int
    calls_without_result: int
    dangling_citations: int
    tools: dict[str, ToolFigures]
    failure_events: dict[str, int]  # by class
    price_dates: list[str]  # of the snapshots that the costs rest on

    @property
    def tool_error_rate(self) -> float | None:
        tools = self.tools.values()
        return Mean(sum(t.errors for t in tools), sum(t.calls - t.unrecorded for t in tools)).value

    def as_json(self) -> dict[str, Any]:
        means = {name: each for name, each in vars(self).items() if isinstance(each, Mean)}
        return {
            **vars(self),
            **{name: mean.value for name, mean in means.items()},
            "known": {name: mean.known for name, mean in means.items()},
            "tool_error_rate": self.tool_error_rate,
            "tools": {name: {**vars(t), "error_rate": t.error_rate} for name, t in self.tools.items()},
        }


_MEANS = {
    "grounded_rate": "grounded",
    "recency_rate": "recency",
    "loop_rate": "looped",
    **{name: name for name in ("turns", "agent_count", "parallel_worker_count", "priced_cost_usd")},
}
_COUNTS = {
    "hallucination_risks": "hallucination_risk",
    **{name: name for name in ("calls_without_result", "dangling_citations")},
}


def aggregate(connection: sa.Connection, which: sa.ColumnElement[bool]) -> Aggregate:
    """For the traces that `which` selects."""

    def over(table: sa.Table, *columns: Any) -> sa.Select[Any]:
        return sa.select(*columns).select_from(table.join(traces)).where(which)

    count, stored = sa.func.count, trace_metrics.c
    sums = [_sum(stored[column]).label(name) for name, column in (_MEANS | _COUNTS).items()]
    known = [count(stored[column]).label(f"{name}_known") for name, column in _MEANS.items()]
    row = connection.execute(over(trace_metrics, count().label("traces"), *sums, *known)).one()._asdict()

    calls, kind = tool_calls.c, failure_events.c.failure_class
    figures = (count(), _sum(~calls.span_ok), _sum(~calls.content_ok), count() - count(calls.content_ok))
    by_tool = over(tool_calls, calls.tool, *figures, sa.func.avg(calls.duration_ms)).group_by(calls.tool)
    by_class = over(failure_events, kind, count()).group_by(kind)
    used = price_snapshots.c.id.in_(over(trace_metrics, stored.snapshot_id))
    means: dict[str, Any] = {name: Mean(row[name], row[f"{name}_known"]) for name in _MEANS}
    return Aggregate(
        traces=row["traces"],
        **means,
        **{name: row[name] for name in _COUNTS},
        tools={tool: ToolFigures(*rest) for tool, *rest in sorted(map(list, connection.execute(by_tool)))},
        failure_events=dict.fromkeys(map(str, FailureClass), 0)
        | dict(map(tuple, connection.execute(by_class))),
        price_dates=sorted(set(map(str, connection.scalars(sa.select(price_snapshots.c.dated).where(used))))),
    )


def _sum(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    number = sa.cast(column, sa.Integer) if isinstance(column.type, sa.Boolean) else column
    return sa.func.coalesce(sa.func.sum(number), 0)
