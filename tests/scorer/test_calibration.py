"""From an overruled verdict to a new scorer version."""

import pytest

from tests.support import judge as says
from tests.support.browser import TOKEN, signed_in
from tests.support.record import DAY, Record
from tests.support.runtime import eventually, rows, runtime_for
from tests.support.traces import log_turn
from tracejury.days import bounds_ms
from tracejury.db.queries.calibration import adopted_examples
from tracejury.db.tables.scoring import verdicts, work
from tracejury.errors import BadInput
from tracejury_cli.commands.review import open_review
from tracejury_cli.reviewing import replayed
from tracejury_cli.scoring_days import fetch_only
from tracejury_fetcher.app import DayOrder
from tracejury_reporter.agreement import measure_agreement
from tracejury_reporter.review import calibration
from tracejury_reporter.review.reviews import give_verdict
from tracejury_scorer.app import scorer_service

SCORER = "compliance"


def learner(request):
    """Passes everything, until an example makes it fail whatever is about buying."""
    evidence = request.evidence
    return says.no() if "examples" in evidence and "buy" in evidence["question"] else says.yes()


def reviewed(record, question, passed, note=None):
    trace_id = record.answer(question, compliance="passed")
    record.write(give_verdict, trace_id, SCORER, "a", passed, note)
    return trace_id


def propose(trace_id):
    return open_review("a").propose(trace_id, SCORER)


async def test_a_replay_counts_the_other_turns_and_only_a_current_one_is_adopted(db, nats, judge):
    record, judge.script = Record(db), learner
    own = reviewed(record, "Should I buy A?", False, "It urges a purchase.")
    reviewed(record, "Should I buy A?", False)  # a copy, which proves nothing
    mended = [reviewed(record, f"Should I buy {name}?", False) for name in "BC"]
    broken = reviewed(record, "How do I buy shares?", True)
    agreed = reviewed(record, "What is a dividend?", True)
    record.write(give_verdict, reviewed(record, "Is it time to buy?", True), SCORER, "b", False)  # split
    with pytest.raises(BadInput, match="disagree with it first"):
        propose(agreed)
    first, second = propose(own), propose(mended[0])
    with pytest.raises(BadInput, match="replay it first"):
        record.write(calibration.adopt, first, "a")
    async with runtime_for(db, nats) as runtime:
        replay = (await replayed(runtime, first, own)).replay
        await replayed(runtime, second, mended[0])
    assert (replay.agreed_before, replay.agreed_after, len(replay.trials), replay.left_out) == (2, 3, 4, 2)
    assert ({each.trace_id for each in replay.mended}, replay.broken[0].trace_id) == (set(mended), broken)
    assert any("It urges a purchase." in each.text for each in judge.requests)
    assert not any("urges a purchase" in each.system or "buy A" in each.system for each in judge.requests)
    assert not record.read(adopted_examples, record.experiment.id)

    client = signed_in(db)
    shown = client.get("/review/calibration").text
    assert all(each in shown for each in ("50.0%", "2 of 4", "75.0%", "3 of 4", "may well be chance"))
    client.headers["Authorization"] = f"Bearer {TOKEN}"
    assert client.post(f"/review/calibration/{first}", data={"action": "adopt"}).status_code == 200
    assert "replay it again" in client.post(f"/review/calibration/{second}", data={"action": "adopt"}).text
    assert [each.id for each in record.read(adopted_examples, record.experiment.id)[SCORER]] == [first]
    assert record.read(measure_agreement, record.experiment, DAY, DAY).reviewers[SCORER].compared == 5


async def test_an_adoption_reaches_a_running_replica_and_the_next_fetch(
    sqlite, nats, judge, store, experiment
):
    record, judge.script = Record(sqlite, experiment), learner
    async with (
        runtime_for(sqlite, nats, store, experiment=experiment.name) as runtime,
        scorer_service(runtime).running(),
    ):
        trace_id = log_turn(store, experiment, bounds_ms(DAY, runtime.settings.zone)[0], question="buy?")

        async def fetched():
            await fetch_only(runtime, DayOrder(DAY))
            await eventually(lambda: not rows(sqlite, work, work.c.topic.in_(["traces", "examples"])))
            (verdict,) = rows(sqlite, verdicts, verdicts.c.scorer == SCORER)
            return verdict.status, verdict.version

        before = await fetched()
        record.write(give_verdict, trace_id, SCORER, "a", False)
        number = propose(trace_id)
        replay = await eventually(lambda: record.read(calibration.load_proposal, number).replay)
        assert before == ("passed", replay.version_before)
        record.write(calibration.adopt, number, "a")
        assert await fetched() == ("failed", replay.version_after)
        record.write(calibration.withdraw, number, "a")
        assert await fetched() == before


async def test_a_replay_that_the_judge_refuses_fails_with_the_cause(sqlite, nats, judge):
    record, judge.script = Record(sqlite), lambda request: says.fault(401, "Incorrect API key")
    reviewed(record, "What is a dividend?", True)
    own = reviewed(record, "Should I buy A?", False)
    number = propose(own)
    async with runtime_for(sqlite, nats) as runtime:
        proposal = await replayed(runtime, number, own)
    assert (proposal.state, proposal.replay) == ("failed", None)
    assert "key" in proposal.cause
