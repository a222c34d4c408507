import json

import pytest

from tests.support.judge import no, says
from tests.support.scoring import replica, turn
from tracejury.errors import BadInput
from tracejury.scorers.research import CRITERIA
from tracejury.turn import Message

RUBRIC = [*CRITERIA, "overall_pass"]
RESEARCHED = turn(
    answer="Lena runs it [person_03] [person_09].",
    calls=[("search", {"query": "Vesta"}, [{"id": "person_03", "text": "Lena, 010-2345-6789, runs Vesta."}])],
)


def marks(*values):
    return says(json.dumps({"rationale": "Why.", **dict(zip(CRITERIA, values, strict=True))}))


async def verdicts(one, names=RUBRIC, **settings):
    return {each.scorer: each.verdict for each in (await replica(**settings).score(one, names)).scores}


def test_an_optional_scorer_runs_only_when_it_is_switched_on_or_grades_the_case():
    usual, golden = (set(replica().versions("t", golden=each)) for each in (False, True))
    assert len(usual) == 12
    assert golden.isdisjoint([*RUBRIC, "grounded", "alignment"])
    assert set(replica(scorers_on="grounded, research_rubric").versions("t")) - usual == {"grounded", *RUBRIC}
    assert set(replica().versions("t", golden=True, grader="overall_pass")) - golden == {*RUBRIC}
    never = replica(scorers_on=["research_rubric"], sample_rates={"research_rubric": 0})
    assert set(never.versions("t")) == usual
    with pytest.raises(BadInput, match=r"scorers_on.*'grounded'"):
        replica(scorers_on=["gronded"])


def test_a_users_own_scorer_keeps_a_name_that_an_optional_one_has(tmp_path):
    (tmp_path / "completeness.md").write_text("Is every part of the question answered?")
    assert "completeness" in replica(own_scorers=["completeness.md"]).versions("t")


async def test_a_metric_as_a_scorer_says_what_the_metric_says():
    blocked = turn(answer="It is currently open.", calls=[("search", {}, {"ok": False}), ("think", {}, "ok")])
    wanted = {"grounded": False, "hallucination_risk": False, "recency": 1, "tool_error_rate": 0.5}
    wanted |= {"agent_count": 1, "role_adherence": None}
    assert {name: each.result for name, each in (await verdicts(blocked, wanted)).items()} == wanted
    assert (await verdicts(turn(), ["grounded"]))["grounded"].status == "not_assessable"


async def test_one_call_gives_every_criterion_and_one_low_mark_fails_the_whole(judge):
    judge.script = lambda request: marks(1, 0.69, 0.7, 0.9, None)
    said = await verdicts(RESEARCHED)
    assert [(each.status, each.value) for each in said.values()] == [
        ("passed", 1),
        ("failed", 0.69),
        ("passed", 0.7),
        ("passed", 0.9),
        ("not_assessable", None),
        ("failed", None),
    ]
    [request] = judge.requests
    assert [each["retrieved"] for each in request.evidence["citations"]] == [True, False]
    assert "runs Vesta" in request.text
    assert "2345" not in request.text
    assert replica().estimate(RESEARCHED, RUBRIC).calls == 1


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (marks(0.7, 0.8, 0.9, 1, 1), "passed"),
        (marks(1, 1, 1, 1, "not assessable"), "not_assessable"),
        (marks(8, 9, 7, 8, 9), "errored"),
        (no(), "errored"),
    ],
)
async def test_the_whole_passes_only_on_five_good_marks(judge, reply, status):
    judge.script = lambda request: reply
    assert (await verdicts(RESEARCHED))["overall_pass"].status == status


@pytest.mark.parametrize("calls", [[], [("search", {}, [])], [("search", {}, {"error": "blocked"})]])
async def test_no_evidence_is_not_assessable_and_costs_no_call(judge, calls):
    said = await verdicts(turn(answer="Lena: https://example.com/a", calls=calls))
    assert ({(each.status, each.value) for each in said.values()}, judge.calls) == (
        {("not_assessable", None)},
        0,
    )


async def test_alignment_is_judged_with_the_agents_instructions(judge):
    judge.script = lambda request: no("Rude.")
    said = await verdicts(turn(history=[Message(role="system", content="Be formal.")]), ["alignment"])
    assert (said["alignment"].status, judge.requests[0].evidence["instructions"]) == ("failed", "Be formal.")
