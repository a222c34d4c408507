"""Metrics and prices through a real NATS and MLflow."""

import json

import pytest

from tests.runner.conftest import case, run  # noqa: F401
from tests.scorer.test_app import DAY, START, shown
from tests.support.agent import Response
from tests.support.judge import says, yes
from tests.support.metrics import stored_metrics
from tests.support.runtime import rows, runtime_for
from tests.support.traces import log_turn
from tracejury.db.tables.metrics import price_snapshots, run_prices
from tracejury.scorers.research import CRITERIA
from tracejury.settings import load_settings
from tracejury.turn import Step, Turn, Usage
from tracejury_cli.scoring_days import score_days
from tracejury_fetcher.app import DayOrder
from tracejury_reporter.experiments import system_score

USAGE = Usage(input_tokens=1_000_000, output_tokens=0, total_tokens=1_000_000)
STEPS = [
    Step(kind="generation", name="ours", usage=USAGE),
    Step(kind="response", content="It is 93,700 won."),
]
TURN = Turn(question="Price?", answer="It is 93,700 won.", steps=STEPS, usage=USAGE)


async def test_a_trace_keeps_its_prices_until_it_is_forced(sqlite, nats, store, experiment, tmp_path):
    async def score(price, force=False, **settings):
        path = tmp_path / "prices.toml"
        path.write_text(f"date = 2026-10-0{price}\n[models]\nours = {{ input = {price}, output = 9 }}")
        async with runtime_for(
            sqlite, nats, store, experiment=experiment.name, prices_file=path, **settings
        ) as ours:
            await score_days(ours, DayOrder(DAY, force=force))

    def stored(trace_id):
        found = stored_metrics(sqlite, trace_id)
        rules = {each.rule for each in found.failure_events}
        assert rules == {"unsupported_figure", "over_tokens"}
        return found.priced_cost_usd, shown(store, trace_id)["cost_usd"]

    old = log_turn(store, experiment, START, TURN)
    await score(2)
    assert stored(old) == (2, 2)
    assert shown(store, old).keys().isdisjoint(["grounded", "turns", "recency"])

    new = log_turn(store, experiment, START + 1, TURN)
    await score(3, scorers_on=["grounded"])
    assert (stored(old), stored(new), shown(store, old)["grounded"]) == ((2, 2), (3, 3), False)

    await score(3, force=True)
    assert stored(old) == (3, 3)
    assert (len(rows(sqlite, run_prices)), len(rows(sqlite, price_snapshots))) == (3, 2)


async def test_the_rubric_grades_the_cases_that_name_it_and_no_others(run, case, agent, judge, sqlite):  # noqa: F811
    call = {"id": "1", "function": {"name": "search", "arguments": "{}"}}
    messages = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "The answer is 42."},
        {"role": "assistant", "content": "42"},
    ]
    agent.script = lambda request: Response({"messages": messages})
    marks = says(json.dumps({"rationale": "Thin.", **dict.fromkeys(CRITERIA, 0.4)}))
    judge.script = lambda request: marks if "source_quality" in request.system else yes()

    outcome = await run([case("research", None, grader="overall_pass"), case("plain")])

    assert {name: made[0].success for name, made in outcome.report.by_case.items()} == {
        "research": False,
        "plain": True,
    }
    assert sum("source_quality" in each.system for each in judge.requests) == 1
    with sqlite.read() as connection:
        score = system_score.of_attempts(
            system_score.with_answers(
                connection, outcome.report.attempts, system_score.safety_scorers(outcome.report.run)
            ),
            load_settings(),
        )
    assert score.total == pytest.approx((0.5 * 25 + 20 + 0.95 * 15) / 0.6)
