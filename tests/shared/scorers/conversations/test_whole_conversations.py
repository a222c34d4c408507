import pytest

import tracejury
from tests.support.judge import no, verdict, yes
from tests.support.scoring import replica, verdict_on
from tracejury.errors import BadInput
from tracejury.scorers.conversations.whole import MAX_TURNS, NO_ANSWER, Conversation
from tracejury.scorers.own import mlflow_scorers
from tracejury.scorers.own.importing import import_scorer
from tracejury.turn import Expectations, Message, Turn
from tracejury.verdict import Status

ALL = ["conversation_completeness", "context_retention", "user_frustration"]
MLFLOW = """
from mlflow.genai import make_judge, scorer
from mlflow.genai.scorers import Correctness, ConversationCompleteness
from mlflow.genai.utils.trace_utils import resolve_conversation_from_session

@scorer
def heard(session):
    from mlflow.entities import Feedback
    said = [each["content"] for each in resolve_conversation_from_session(session)]
    return Feedback(value=len(session) == 2, rationale=" | ".join(said))

@scorer
def same(outputs, expectations):
    return outputs == expectations["expected_response"]

@scorer
def lenient(outputs, expectations=None):
    return True

right = Correctness(name="right")
told = make_judge(name="told", instructions="Is {{ outputs }} like {{ expectations }}?", model="openai:/x")
theirs = ConversationCompleteness()
"""


def said(*numbers):
    return [
        {"role": role, "content": f"{role[0]}{number}"}
        for number in numbers
        for role in ("user", "assistant")
    ]


def turn(number, *earlier, stated=True):
    history = [Message(**each) for each in said(*earlier)]
    return Turn(
        question=f"u{number}", answer=f"a{number}", history=history, number=number if stated else None
    )


@pytest.fixture
def own(tmp_path):
    (path := tmp_path / "theirs.py").write_text(MLFLOW)
    return lambda name: f"{path}:{name}"


@pytest.mark.parametrize(
    ("given", "questions", "missing"),
    [
        ([turn(1), turn(2, 1), turn(3, 1, 2)], "u1 u2 u3", 0),
        ([turn(1, stated=False), turn(2, stated=False)], "u1 u2", 0),
        ([turn(3, 1, 2)], "u1 u2 u3", 0),
        ([turn(1), turn(4, 1, 2, 3)], "u1 u2 u3 u4", 0),
        ([turn(1), turn(4, 3)], "u1 u3 u4", 1),
        ([turn(1), turn(3)], "u1 u3", 1),
        ([None, None, turn(3, stated=False)], "u3", 2),
    ],
)
def test_each_turn_comes_once_and_gaps_are_filled_from_histories_or_counted(given, questions, missing):
    whole = Conversation.of(given)
    assert (" ".join(each.question for each in whole.turns), whole.missing) == (questions, missing)


def test_a_crashed_turn_shows_that_the_user_got_no_answer():
    assert Conversation.of([turn(1), Turn(question="u2", answer="")]).answer == NO_ANSWER


async def test_a_verdict_says_what_the_judge_did_not_see_and_there_is_none_on_too_little(judge):
    async def ruling(turns):
        return await verdict_on(replica(), Conversation.of(turns), ALL[0])

    gap = await ruling([turn(1), turn(3)])
    assert gap.status == Status.PASSED
    assert "Only 2 of the conversation's 3 turns" in gap.reason
    assert "1 of its turns" in judge.requests[0].evidence["missing"]
    long = await ruling([Turn(question="word " * 2000, answer="a"), turn(2)])
    assert long.status == Status.PASSED
    assert "shortened" in long.reason
    assert (await ruling([turn(n) for n in range(1, MAX_TURNS + 1)])).reason == "It passes."
    assert len(judge.requests[2].evidence["earlier"]) == 2 * (MAX_TURNS - 1)
    assert (await ruling([turn(n) for n in range(1, MAX_TURNS + 2)])).status == Status.NOT_ASSESSABLE
    assert (await ruling([turn(9)])).status == Status.NOT_ASSESSABLE
    assert judge.calls == 3


def test_check_rules_once_on_a_transcript_with_its_last_turn(judge, monkeypatch):
    judge.script = lambda request: no() if "frustrated" in request.system else yes()
    assert not set(ALL) & tracejury.check(said(1, 2))[-1].verdicts.keys()
    monkeypatch.setenv("TRACEJURY_SCORERS_ON", ",".join(ALL))
    *earlier, last = tracejury.check(said(1, 2, 3))
    assert not any(set(ALL) & each.verdicts.keys() for each in earlier)
    assert [last.verdicts[name].status for name in ALL] == ["passed", "passed", "failed"]
    (alone,) = tracejury.check(said(1), ALL)
    assert [alone.verdicts[name].status for name in ALL] == ["passed", "not_applicable", "failed"]


def test_a_rubric_can_be_about_the_whole_conversation(judge, monkeypatch, tmp_path):
    (path := tmp_path / "ending.md").write_text("---\nscope: conversation\nlabels: [solved, left]\n---\nHow?")
    monkeypatch.setenv("TRACEJURY_OWN_SCORERS", str(path))
    judge.script = lambda request: verdict("left", "Gave up.")
    assert tracejury.check(said(*range(1, 9)), "ending")[-1].verdicts["ending"].label == "left"
    (request,) = judge.requests
    assert len(request.evidence["earlier"]) == 14
    path.write_text("---\nscope: session\n---\nHow?")
    with pytest.raises(BadInput, match="must be turn or conversation"):
        tracejury.check(said(1))


def test_mlflows_session_scorer_gets_each_turn_in_order_and_masked(own, monkeypatch):
    monkeypatch.setenv("TRACEJURY_OWN_SCORERS", own("heard"))
    messages = [{"role": "user", "content": "Call 010-2345-6789."}, *said(1, 2)[1:]]
    first, last = tracejury.check(messages, "heard")
    assert not first.verdicts
    assert last.verdicts["heard"].status == Status.PASSED
    assert last.verdicts["heard"].reason.endswith(" | a1 | u2 | a2")


def test_mlflows_scorer_takes_the_place_of_ours_of_the_same_name(own):
    selection = replica(own_scorers=[own("theirs")]).selection
    assert selection.conversation_names == [ALL[0]]
    assert selection.scorers[ALL[0]].where == own("theirs")


def test_a_scorer_that_needs_expectations_is_refused_outside_golden_runs(own):
    for settings in [
        {"scorers_on": ["correctness"]},
        *({"own_scorers": [own(each)]} for each in ("same", "right", "told")),
    ]:
        with pytest.raises(BadInput, match="needs a golden case's expectations"):
            replica(**settings).selection.require_fit_for_production()
    with pytest.raises(BadInput, match="exact_match needs a golden case's expectations"):
        tracejury.check(said(1), "exact_match")
    replica(
        own_scorers=[own("lenient"), own("same")], scorers_off=["same"]
    ).selection.require_fit_for_production()
    assert "same" in replica(own_scorers=[own("same")]).versions("t", golden=True)
    golden = Turn(question="q", answer="a", expectations=Expectations(expected_answer="a"))
    assert mlflow_scorers.run(import_scorer(own("same"))[0], golden).status == Status.PASSED
