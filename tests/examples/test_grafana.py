"""The dashboard's queries on PostgreSQL, with macros and variables expanded as Grafana's manual says."""

import json
import re
from datetime import datetime, timedelta

import pytest

from tests.support.golden_results import golden_run, scoring_run
from tests.support.manual import ROOT, examples
from tests.support.problems import decide, listed, tool_failures
from tests.support.record import DAY, Record
from tests.support.tags import tagged
from tracejury.db.queries.judge_spend import Spend, add_spend
from tracejury.db.tables.metrics import crashes, tool_calls
from tracejury.tracking.trace import Experiment

TEXT = (ROOT / "examples/grafana/dashboard.json").read_text(encoding="utf-8")
DASHBOARD = json.loads(TEXT)
PANELS = {each["title"]: each for each in DASHBOARD["panels"] if each["type"] != "row"}
VARIABLES = {each["name"]: each for each in DASHBOARD["templating"]["list"]}
CHOSEN = {"experiment": "kim's 봇", "traffic": "production", "tag": "it's", "scorer": "numeric_grounding"}
EVE = DAY - timedelta(1)
T0, T1 = (datetime.fromisoformat(str(each)) for each in (EVE, DAY))
CRASHED = {"state": "skipped", "reason": "no_answer", "source_state": "ERROR"}
EXPECTED = {
    "Pass rate": [
        (T0, "numeric_grounding", 1),
        (T0, "relevance_to_query", None),
        (T1, "numeric_grounding", 0.75),
        (T1, "relevance_to_query", 1),
        (T1, "tool_response_ok", 0),
    ],
    "Verdicts": [
        ("numeric_grounding", 0.8, 4, 1, 1, 0, 0, 0),
        ("relevance_to_query", 1, 5, 0, 0, 0, 0, 1),
        ("tool_response_ok", 0, 0, 3, 0, 0, 0, 0),
    ],
    "Nightly golden runs": [(T0, "core single default", None), (T1, "core single default", 0.75)],
    "Traces": [(T0, 0, 0, 0, 1), (T1, 4, 1, 0, 0)],
    "Crash rate": [(T0, 0), (T1, 0.2)],
    "Thumbs": [(T1, 3, 1)],
    "Like ratio": [(T1, 0.75)],
    "Tools": [("get_price", 4, 0.75, 2, 0.5, 25)],
    "Latency": [(T1, 100, 900)],
    "Tokens": [(T1, 150)],
    "Cost of the agent": [(T1, 1.5)],
    "Cost of judging": [(T1, 0.25)],
    "Pass rate by tag": [(T1, "a", 1), (T1, "b", 0)],
    "Verdicts by tag": [("a", 1, 3, 0, 0, 0, 0, 0), ("b", 0, 0, 1, 1, 0, 0, 0)],
    "Traces by tag": [(T1, "a", 3), (T1, "b", 2)],
    "Crash rate by tag": [(T1, "a", 0), (T1, "b", 0.5)],
    "Like ratio by tag": [(T1, "a", 1), (T1, "b", 0)],
}


def expanded(sql, chosen):
    sql = re.sub(r"\$__timeFilter\((\w+)\)", rf"\1 BETWEEN '{EVE}T00:00:00Z' AND '{DAY}T09:30:00Z'", sql)
    assert not re.search(r"\$(?!\{\w+:sqlstring\})", sql), "a variable must be quoted: ${name:sqlstring}"
    return re.sub(r"\$\{(\w+):sqlstring\}", lambda m: "'" + chosen[m[1]].replace("'", "''") + "'", sql)


def answer(record, sql, **chosen):
    with record.db.read() as connection:
        result = connection.exec_driver_sql(expanded(sql, CHOSEN | chosen))
        return list(result.keys()), [tuple(row) for row in result]


def shown(record, title, **chosen):
    (target,) = PANELS[title]["targets"]
    columns, rows = answer(record, target["rawSql"], **chosen)
    if target["format"] == "time_series":
        assert columns[0] == "time"
        assert [row[0] for row in rows] == sorted(row[0] for row in rows)
        assert {columns[n] for row in rows for n, each in enumerate(row) if isinstance(each, str)} <= {
            "metric"
        }
        return sorted(rows)
    for override in PANELS[title]["fieldConfig"]["overrides"]:
        assert override["matcher"]["options"] in columns
    return rows


@pytest.fixture
def record(db):
    if db.engine.dialect.name != "postgresql":
        pytest.skip("the dashboard is for PostgreSQL")
    return Record(db, Experiment("7", CHOSEN["experiment"], 1, None))


def two_days(record):
    measured = {"latency_ms": 100, "total_tokens": 50, "cost_usd": 0.5}
    good = tool_failures(record, *["timed out"] * 3, **measured)
    bad = record.answer(numeric_grounding="failed", latency_ms=900)
    crashed = record.answer(row=CRASHED, numeric_grounding="not_applicable")
    record.answer(day=EVE, row={"state": "pending"}, relevance_to_query=None)
    tagged(record, good, **{"it's": "a", "other": "x"})
    tagged(record, [bad, crashed], **{"it's": "b"})
    record.thumbs(good, True)
    record.thumbs([bad], False)
    calls = [(True, True, 10), (True, False, 40), (True, None, None), (False, None, None)]
    with record.db.write() as connection:
        connection.execute(crashes.insert().values(trace_id=crashed))
        connection.execute(
            tool_calls.insert().values([(bad, n, "get_price", *c) for n, c in enumerate(calls)])
        )
    record.write(add_spend, scoring_run(record, "production"), DAY, "a-model", Spend(3, 200, 10, 0.25))
    golden_run(record, {"a": [True, False], "b": [True, True]}, run_kind="daily", traced=True)
    golden_run(record, {"a": [True]}, run_kind="daily", night=EVE, finished_at=None)


def test_every_panel_gives_the_figures_of_its_experiment_traffic_and_days(record):
    two_days(record)
    two_days(Record(record.db, Experiment("8", "another", 1, None)))
    for day in (EVE - timedelta(1), DAY + timedelta(1)):
        outside = record.answers(1, day=day, numeric_grounding="failed", latency_ms=5)
        record.thumbs(tagged(record, outside, **{"it's": "c", "old": "x"}), True, day=day)

    assert {title: shown(record, title) for title in PANELS if title != "Problems"} == EXPECTED
    assert shown(record, "Traces", traffic="golden") == [(T1, 4, 0, 0, 0)]
    choices = {
        name: [value for (value,) in answer(record, each["query"])[1]]
        for name, each in VARIABLES.items()
        if each["type"] == "query"
    }
    assert choices == {
        "experiment": ["another", "kim's 봇"],
        "tag": ["it's", "other"],
        "scorer": ["numeric_grounding", "relevance_to_query", "tool_response_ok"],
    }


def test_problems_are_counted_as_their_list_does_after_merging_resolving_and_ignoring(record):
    tool_failures(record, "timed out", "timed out|no access", "no access", "no access")
    tool_failures(record, "timed out", day=EVE)
    for tool, count in (("search", 3), ("news", 2), ("fx", 1)):
        tool_failures(record, *["is down"] * count, tool=tool)
    tool_failures(record, "is down", tool="search", day=EVE - timedelta(1))
    ids = {}
    for each in listed(record, EVE, DAY).problems:
        ids.setdefault(each.origin, []).append(each.id)
    (price, twin), (search,), (news,), (fx,) = (ids[tool] for tool in ("get_price", "search", "news", "fx"))
    decide(record, "merge", twin, price)
    decide(record, "rename", price, "Quotes fail")
    decide(record, "resolve", search, 1)
    decide(record, "resolve", news, 4e9)
    decide(record, "ignore", fx)

    assert shown(record, "Problems") == [
        (price, "Quotes fail", "open", 5),
        (search, "tool_response_ok: search", "regressed", 3),
        (news, "tool_response_ok: news", "resolved", 2),
    ]
    affected = listed(record, EVE, DAY, closed_too=True).affected
    assert [len(affected[each].days) for each in (price, search, news)] == [5, 3, 2]


def test_a_tag_with_many_values_shows_the_ten_commonest(record):
    tagged(record, record.answers(14), user_id=lambda n: f"u{min(n, 11):02}")
    rows = shown(record, "Traces by tag", tag="user_id")
    assert (len(rows), rows[-1]) == (10, (T1, "u11", 3))


def test_every_query_uses_the_imported_data_source_and_only_views_that_the_manual_grants():
    (source,) = DASHBOARD["__inputs"]
    queried = [*PANELS.values(), *(each for each in VARIABLES.values() if each["type"] == "query")]
    assert {tuple(each["datasource"].values()) for each in queried} == {
        (source["pluginId"], f"${{{source['name']}}}")
    }
    assert set(re.findall(r"\$\{(\w+):", TEXT)) == VARIABLES.keys()
    grant = examples("trends", "sql")[0]
    granted = re.search(r"GRANT SELECT ON (.*) TO", grant, re.S)[1].replace(",", " ").split()
    assert set(granted) == set(re.findall(r"FROM (\w+)", TEXT))


def test_the_manuals_query_gives_a_rate_for_each_prompt_version(db):
    record = Record(db, Experiment("7", "advisor", 1, None))
    tagged(record, record.answers(2), prompt_version="v1")
    tagged(record, record.answers(1, numeric_grounding="failed"), prompt_version="v2")
    _, rows = answer(record, examples("trends", "sql")[1])
    assert sorted(row[1:3] for row in rows) == [("v1", 1), ("v2", 0)]
