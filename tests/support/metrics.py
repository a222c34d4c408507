"""Reads a trace's stored metrics back whole, which the product never does."""

import sqlalchemy as sa

from tracejury.db.tables.metrics import failure_events, tool_calls, trace_metrics
from tracejury.scorers.metrics.model import FailureEvent, ToolCall, TraceMetrics


def stored_metrics(db, trace_id):
    def rows(table):
        columns = [column for column in table.c if not column.primary_key]
        query = sa.select(*columns).where(table.c.trace_id == trace_id).order_by(*table.primary_key)
        with db.read() as connection:
            return connection.execute(query).mappings().all()

    (figures,) = rows(trace_metrics)
    calls = tuple(ToolCall(**row) for row in rows(tool_calls))
    events = tuple(FailureEvent(**row) for row in rows(failure_events))
    return TraceMetrics(**figures, tool_calls=calls, failure_events=events)
