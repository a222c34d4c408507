"""What `--force` orders is done, whichever run gets to do it."""

from tests.support import judge as says
from tests.support.days import DAY, START, shown
from tests.support.runtime import runtime_for
from tests.support.traces import log_turn
from tracejury_cli.scoring_days import fetch_only
from tracejury_fetcher.app import DayOrder
from tracejury_reporter.summary import day_summary

FORCE = DayOrder(DAY, force=True)


async def test_a_plain_run_finishes_a_force_that_was_cut_off(db, run, nats, judge, store, experiment):
    trace_id = log_turn(store, experiment, START)
    await run(db=db)
    async with runtime_for(db, nats, store, experiment=experiment.name) as runtime:
        await fetch_only(runtime, FORCE)  # queued and left, as by a kill
    judge.reset()
    judge.script = lambda request: says.no() if request.number == 1 else says.fault(401)
    assert (await run(db=db)).accounting.pending == 1

    judge.reset()
    judge.script = lambda _: says.no()
    assert ((await run(db=db)).accounting.scored, judge.calls) == (1, 1)
    assert [shown(store, trace_id)[name] for name in ("compliance", "relevance_to_query")] == [False, False]
    assert (await run(db=db)).run_id is None


async def test_force_retracts_the_verdicts_of_a_scorer_that_is_gone(run, sqlite, store, experiment):
    kept, deleted = (log_turn(store, experiment, START + n, answer="99,000원입니다.") for n in range(2))
    await run()
    store.client.delete_traces(experiment.id, trace_ids=[deleted])
    await run(scorers_off=["numeric_grounding"])
    assert shown(store, kept)["numeric_grounding"] is False

    await run(FORCE, scorers_off=["numeric_grounding"])
    day = await sqlite.reading(day_summary, experiment, DAY)
    assert "numeric_grounding" not in {*day.as_json()["scorers"], *shown(store, kept)}
    assert (day.worst, day.as_json()["scorers"]["pii_leak"]["passed"]) == ([], 2)
