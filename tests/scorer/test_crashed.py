"""Crashes of an agent that MLflow itself traces, from the run to the digest and the pages."""

import json
from contextlib import suppress

import mlflow
import pytest

from tests.support.browser import signed_in
from tests.support.record import Record
from tests.support.runtime import rows, unconnected
from tests.support.traces import log_raw, span
from tracejury.days import today
from tracejury.db.queries.metrics import aggregate
from tracejury.db.tables import metadata
from tracejury.db.tables.metrics import crashes
from tracejury.db.tables.scoring import traces, work
from tracejury.erasure.retention import expire_text
from tracejury.settings import load_settings
from tracejury_cli.views.summary import show_summary
from tracejury_fetcher.app import DayOrder
from tracejury_reporter.delivery import editions
from tracejury_reporter.digest.markdown import to_markdown
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.digest.slack import to_slack

ACCOUNT = "110234567890"


class GraphRecursionError(RecursionError):
    pass


@mlflow.trace(span_type="CHAT_MODEL")
def model():
    usage = {"input_tokens": 90, "output_tokens": 10, "total_tokens": 100}
    mlflow.get_current_active_span().set_attributes(
        {"mlflow.chat.tokenUsage": usage, "mlflow.llm.model": "gpt-4o"}
    )


@mlflow.trace(span_type="TOOL")
def get_balance(account_no):
    if account_no:
        raise ConnectionError(f"the ledger refused {account_no}")
    return {"balance": 5}


@mlflow.trace(span_type="AGENT")
def agent(messages):
    model()
    if "loop" in messages[0]["content"]:
        with suppress(ConnectionError):
            get_balance("1")
        raise GraphRecursionError("Recursion limit of 25 reached without hitting a stop condition.")
    get_balance(ACCOUNT if "broken" in messages[0]["content"] else None)
    return [{"role": "assistant", "content": "It is 5."}]


@pytest.fixture
def asked(store, experiment, mlflow_url):
    """Trace ids, by question."""
    mlflow.set_tracking_uri(mlflow_url)
    mlflow.set_experiment(experiment_id=experiment.id)
    ids = {}
    for question in ("My balance?", "My balance, please?", "A broken balance?", "A loop?"):
        with suppress(ConnectionError, GraphRecursionError):
            agent([{"role": "user", "content": question}])
        ids[question] = mlflow.get_last_active_trace_id()
    mlflow.flush_trace_async_logging()
    yield ids
    mlflow.set_tracking_uri(None)


async def test_crashes_have_a_rate_and_causes_and_count_in_tokens_cost_and_tools(
    db, run, judge, store, experiment, asked, capsys
):
    day, record = today(load_settings().zone), Record(db, experiment)
    log_raw(store, experiment, [span("ping", at_ms=store.info(asked["A loop?"]).started_ms, error="down")])
    summary = await run(DayOrder(day), db=db)
    said = summary.as_json()
    assert (said["scored"], said["skipped"]) == (2, {"no_answer": 2, "not_a_conversation": 1})
    assert (said["crashed"], said["crash_rate"], summary.is_clean, judge.calls) == (2, 0.5, True, 4)
    assert [
        (each["question"], each["error_type"], each["step"], each["step_kind"]) for each in said["crashes"]
    ] == [
        ("A loop?", "GraphRecursionError", "agent", "agent"),
        ("A broken balance?", "ConnectionError", "get_balance", "tool"),
    ]
    assert (said["scorers"]["tool_response_ok"]["rate"], said["scorers"]["latency_ms"]["measured"]) == (
        0.5,
        2,
    )
    figures = record.read(aggregate, traces.c.day == day)
    assert (figures.tools["get_balance"].error_rate, figures.loop_rate) == (0.5, 0.25)
    assert (await run(DayOrder(day), db=db)).run_id is None
    again = (await run(DayOrder(day, force=True), db=db)).as_json()
    assert (again["crashes"], again["failed"]) == (said["crashes"], 0)
    assert record.read(aggregate, traces.c.day == day) == figures

    record.thumbs([asked["A loop?"]], liked=False, day=day)
    digest = record.digest(day)
    assert (digest.usage.tokens, digest.usage.cost_known, digest.as_json()["crash_rate"]) == (400, 4, 0.5)
    assert [(each.question, each.crashed, each.judge_missed) for each in digest.dislikes] == [
        ("A loop?", True, False)
    ]
    show_summary(summary, "a run")
    pages, period = signed_in(db), f"days=1&until={day}"
    assert "2 of 4 ended in an error" in pages.get(f"/?{period}").text
    assert pages.get(f"/review/{asked['A loop?']}").status_code == 200
    for text in (
        capsys.readouterr().out,
        to_markdown(outline(digest, "en")),
        json.dumps(to_slack(outline(digest, "ko"), {})),
        pages.get(f"/failures?{period}&crashed=1").text,
    ):
        assert all(
            each in text for each in ("A broken balance?", "ConnectionError: the ledger", "get_balance")
        )

    def stored():
        return str([rows(db, table) for table in metadata.sorted_tables])

    editions.issue(record.db, record.scope(), day)
    record.write(lambda connection: connection.execute(work.delete()))
    assert ("the ledger refused" in stored(), ACCOUNT in stored()) == (True, False)
    await expire_text(unconnected(db), lambda: 4e9)
    assert "the ledger refused" not in stored()
    assert {row.error_type for row in rows(db, crashes)} == {"GraphRecursionError", "ConnectionError"}
