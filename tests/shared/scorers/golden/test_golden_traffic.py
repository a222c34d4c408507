from tests.support.judge import no, yes
from tests.support.scoring import replica, turn
from tracejury.golden.cases import CONVERSATION_SCORERS
from tracejury.scorers.golden import GOLDEN_SCORERS
from tracejury.turn import Expectations, Message
from tracejury.verdict import Status

NAMES = [*(scorer.name for scorer in GOLDEN_SCORERS), *CONVERSATION_SCORERS]
EARLIER = [Message(role="user", content="Samsung?"), Message(role="assistant", content="71,500 won.")]


async def statuses(scoring, names, **fields):
    return {each.scorer: each.verdict.status for each in (await scoring.score(turn(**fields), names)).scores}


def test_only_golden_traffic_gets_golden_scorers_and_it_is_never_sampled():
    scoring = replica(sample_rates={"compliance": 0})
    assert not set(NAMES) & {*scoring.versions("t"), *scoring.names}
    assert set(scoring.versions("t", golden=True)) - set(scoring.versions("t")) == {*NAMES, "compliance"}


async def test_a_case_without_the_expectation_is_not_applicable():
    found = await statuses(replica(language="ko"), NAMES, expectations=Expectations())
    assert (found.pop("format_valid"), found.pop("citation_count")) == (Status.PASSED, None)
    assert set(found.values()) == {Status.NOT_APPLICABLE}


async def test_a_conversation_is_judged_once_at_its_end_and_only_if_it_can_be_seen():
    async def at(last_turn, history):
        wanted = Expectations(turns=2, last_turn=last_turn)
        found = await statuses(replica(), CONVERSATION_SCORERS, expectations=wanted, history=history)
        return set(found.values())

    assert await at(False, EARLIER) == {Status.NOT_APPLICABLE}
    assert await at(True, []) == {Status.NOT_ASSESSABLE}


async def test_the_judge_sees_expectations_masked_and_the_whole_conversation(judge):
    judge.script = lambda request: no() if "guidelines" in request.evidence else yes()
    wanted = Expectations(expected_answer="010-2345-6789", guidelines=["Say 010-2345-6789."], turns=6)
    names = ["correctness", "expectations_guidelines", *CONVERSATION_SCORERS]
    found = await statuses(replica(), names, expectations=wanted, history=EARLIER * 5, answer="010-2345-6789")
    assert list(found.values()) == [Status.PASSED, Status.FAILED, Status.PASSED, Status.PASSED]
    assert not any("2345" in request.text for request in judge.requests)
    shown = [request.evidence for request in judge.requests]
    assert sorted(len(each["earlier"]) for each in shown) == [4, 4, 10, 10]
    assert [each["expected_answer"] for each in shown if "expected_answer" in each] == [shown[0]["answer"]]
