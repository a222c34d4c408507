"""The judge proposes an expression, and code decides."""

import json

import pytest

from tests.support.judge import fault, says, yes
from tests.support.scoring import replica, turn, verdict_on

NAME = "numeric_grounding"
PANEL = {"width": 137, "height": 219, "depth": 43, "owner": "kim@example.com"}
VOLUME = "The tank holds 1,290,129."


def proposing(expression):
    """Writes the expression, whose names are fields, with the numbers that the judge is shown."""

    def script(request):
        names = {shown.split(": ")[1][:-1]: name for name, shown in request.evidence["numbers"].items()}
        return says(json.dumps({"expressions": [{"figure": "F1", "expression": expression.format(**names)}]}))

    return script


def about(answer):
    return turn(answer=answer, calls=[("tank", {}, PANEL)], question="How large?")


async def test_a_verified_expression_passes_the_figure_and_what_follows_from_it(judge):
    judge.script = proposing("{width} * {height} * {depth}")
    (score,) = (await replica().score(about(f"{VOLUME}\n1,290,129 / 2 = 645,064.5"), [NAME])).scores
    assert (score.verdict.status, score.kind, score.judge_model) == ("passed", "code", None)
    assert score.verdict.details["figures"][0]["formula"] == "137 * 219 * 43"
    assert judge.calls == 1
    assert "kim@example.com" not in judge.requests[0].text


@pytest.mark.parametrize(
    ("answer", "expression"),
    [
        (VOLUME, "{width} * {height}"),
        (VOLUME, "1290129"),
        (VOLUME, "__import__('os')"),
        (VOLUME, "N99 * {width}"),
        ("It holds 30,005.", "{width} * {height} + 2"),
        ("It holds 137,000.", "{width} * 1000"),
        ("It holds 356,000.", "({width} + {height}) * 1000"),
        ("It holds 35,600.", "{width} * 100 + {height} * 100"),
        ("It holds 3.56.", "({width} + {height}) / 100"),
        (VOLUME, "F1 = 1,290,129 * 137 / 137 = 1290129"),
        ("It holds 138.", "{width} + {depth} / {depth}"),
        ("It holds 7.", "{width} * {height} / {depth} / 100"),
    ],
)
async def test_an_expression_that_is_wrong_or_could_explain_anything_passes_nothing(
    judge, answer, expression
):
    judge.script = proposing(expression)
    verdict = await verdict_on(replica(), about(answer), NAME)
    assert (verdict.status, verdict.details["judge"]) == ("failed", "no_expression")


@pytest.mark.parametrize(
    ("answer", "expression"),
    [
        (VOLUME, "F1 = {width} * {height} * {depth} = 1,290,129"),
        (VOLUME, "137 × 219 × 43"),
        ("It holds 807,067.", "{width} ** 2 * {depth}"),
        ("It costs 7.91111 a month.", "{height} * ({depth}/100/12) / (1 - (1 + {depth}/100/12) ^ -{width})"),
    ],
)
async def test_a_right_expression_counts_however_the_judge_writes_it(judge, answer, expression):
    judge.script = proposing(expression)
    verdict = await verdict_on(replica(), about(answer), NAME)
    assert (verdict.status, verdict.details["judge"]) == ("passed", "verified")


async def test_the_judge_s_yes_passes_nothing_and_is_paid_for_once(judge):
    judge.script, scoring = lambda request: yes(), replica()
    for _ in range(2):
        verdict = await verdict_on(scoring, about(VOLUME), NAME)
        assert verdict.status == "failed"
        assert verdict.reason.endswith("The judge found no calculation that gives them.")
    assert judge.calls == 1


async def test_while_the_judge_is_down_code_s_verdict_stands_and_nothing_waits(judge):
    judge.script = lambda request: fault(401)
    scored = await replica().score(about(VOLUME), [NAME])
    verdict = scored.scores[0].verdict
    assert (verdict.status, verdict.details["judge"], scored.outage) == ("failed", "unavailable", None)


@pytest.mark.parametrize("answer", ["It is 137 wide.", "137 + 219 = 94", "It opens on May 3."])
async def test_the_judge_is_asked_only_about_amounts_that_nothing_explains_or_contradicts(judge, answer):
    await verdict_on(replica(), about(answer), NAME)
    assert judge.calls == 0


def test_the_version_tells_whether_and_which_judge_could_be_asked():
    models = (None, "openai/gpt-4o", "openai/gpt-4o-mini")
    assert len({replica(judge_model=model).versions("t")[NAME] for model in models} - {None}) == 3
