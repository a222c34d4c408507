import json

import pytest
import sqlalchemy as sa

from tests.support.metrics import stored_metrics
from tests.support.record import DAY, Record
from tracejury.db.queries import metrics
from tracejury.db.queries.accounting import Accounting
from tracejury.db.queries.runs import Run, add_run
from tracejury.db.tables.scoring import traces
from tracejury.scorers.metrics.model import FailureClass, FailureEvent, ToolCall, TraceMetrics
from tracejury.scorers.prices import Snapshot
from tracejury_scorer import prices

BROKEN = TraceMetrics(
    grounded=False,
    recency=True,
    hallucination_risk=True,
    turns=6,
    looped=True,
    calls_without_result=1,
    dangling_citations=2,
    tool_calls=(
        ToolCall("search", True, False, 30),
        ToolCall("search", False, False, 10),
        ToolCall("search", True, None),
        ToolCall("open", True, None),
    ),
    failure_events=(FailureEvent(FailureClass.TOOL, "tool_error", 2, "search"),),
)
SOUND = TraceMetrics(grounded=True, turns=2, looped=False, tool_calls=(ToolCall("search", True, True),))


def test_an_unknown_is_in_no_rate_and_a_trace_counts_once(db):
    record = Record(db)
    broken, sound, opaque, elsewhere = record.answers(4)
    for trace_id, found in [(sound, BROKEN), (sound, SOUND), (broken, BROKEN), (elsewhere, BROKEN)]:
        record.write(metrics.discard, trace_id)
        record.write(metrics.add, trace_id, found)
    record.write(metrics.add, opaque, TraceMetrics(recency=False))

    sums = json.loads(json.dumps(record.read(metrics.aggregate, traces.c.id != elsewhere).as_json()))

    assert (sums["traces"], sums["known"]["grounded_rate"], sums["agent_count"]) == (3, 2, None)
    assert (sums["grounded_rate"], sums["loop_rate"], sums["turns"]) == (0.5, 0.5, 4)
    assert (sums["hallucination_risks"], sums["calls_without_result"], sums["dangling_citations"]) == (
        1,
        1,
        2,
    )
    assert sums["tools"]["search"] == {
        "calls": 4,
        "span_errors": 1,
        "errors": 2,
        "unrecorded": 1,
        "mean_duration_ms": 20,
        "error_rate": pytest.approx(2 / 3),
    }
    assert sums["tools"]["open"]["error_rate"] is None
    assert (sums["failure_events"]["tool"], sums["failure_events"]["cost"]) == (1, 0)
    assert (stored_metrics(db, broken), stored_metrics(db, sound)) == (BROKEN, SOUND)


def test_no_traces_give_no_rates(sqlite):
    sums = Record(sqlite).read(metrics.aggregate, sa.true()).as_json()
    assert (sums["traces"], sums["grounded_rate"], sums["tool_error_rate"]) == (0, None, None)


def test_the_first_prices_offered_to_a_run_hold_for_every_replica(db):
    record = Record(db)
    run = Run("r", record.experiment.id, DAY, "run", "production", "manual", "manual", "outdated", None, 0)
    record.write(add_run, run, 0, Accounting(), held=False)
    old, new = (
        Snapshot(id=f"s{each}", date=DAY, models={"ours": {"input": each, "output": 1}}) for each in (1, 2)
    )
    assert [record.write(prices.pin, "r", each) for each in (old, old, new)] == [old.id] * 3
    assert record.read(prices.load, old.id).id == old.id
    record.write(metrics.add, record.answer(), TraceMetrics(priced_cost_usd=0.5, snapshot_id=old.id))
    sums = record.read(metrics.aggregate, sa.true())
    assert (sums.price_dates, sums.priced_cost_usd) == ([str(DAY)], 0.5)
