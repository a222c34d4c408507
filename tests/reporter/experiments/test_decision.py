import pytest

from benchmarks.decisions import alike, reshuffled, simulate, varied
from tracejury.errors import BadInput
from tracejury.golden.targets import BUILT_IN, target_named
from tracejury.verdict import Kind
from tracejury_reporter.experiments.decision import balance, decide, figure_of


def side(success, **others):
    """Rates are strings of trials, amounts one number for each case."""
    return {
        name: {n: list(map(float, each)) if isinstance(each, str) else [each] for n, each in enumerate(cases)}
        for name, cases in {"success": success, **others}.items()
    }


def judged(a, b, target="success", margin=0.05):
    figures = {name: figure_of(a, b, BUILT_IN[name]) for name in a}
    return decide(a, b, figures, BUILT_IN[target], margin), balance(figures, BUILT_IN[target], margin)


def test_repeats_of_a_few_cases_are_not_more_cases():
    decision, _ = judged(side(["0" * 20] * 3), side(["1" * 20] * 3))
    assert (decision.word, decision.to_settle.repeats) == ("inconclusive", None)
    assert 6 <= decision.to_settle.cases <= 8


def test_a_set_large_enough_for_five_points_is_sized_for_the_difference_seen():
    small, _ = judged(side("1" * 990 + "0" * 10), side("0" * 8 + "1" * 992))
    assert (small.to_settle.effect, small.to_settle.cases > 30_000) == (0.002, True)
    none, _ = judged(side("1" * 1000), side("1" * 1000))
    assert (none.to_settle, "5 points would probably have shown" in none.reasons[0]) == (None, True)


def test_a_worse_target_is_rejected():
    assert judged(side("1" * 20), side("0" * 8 + "1" * 12))[0].reasons == ["success is worse beyond chance"]


def test_a_case_that_broke_beyond_chance_rejects_a_net_gain():
    decision, _ = judged(side(["1" * 10] + ["0" * 10] * 30), side(["0" * 10] + ["1" * 10] * 30))
    assert (decision.word, [each.case_id for each in decision.broken_cases]) == ("rejected", [0])


def test_a_regression_that_may_be_chance_does_not_reject():
    assert judged(side(["111"] + ["000"] * 30), side(["000"] + ["111"] * 30))[0].word == "promoted"


@pytest.mark.parametrize("vetoed", [["1" + "0" * 7] * 40, ["1" * 8] + ["0" * 8] * 39])
def test_more_safety_vetoes_reject_a_gain_whether_spread_or_in_one_case(vetoed):
    decision, _ = judged(side("0" * 40, safety_vetoes=["0" * 8] * 40), side("1" * 40, safety_vetoes=vetoed))
    assert decision.word == "rejected"
    assert "safety_vetoes" in decision.reasons[0]


@pytest.mark.parametrize(
    ("success", "margin", "word", "named"),
    [
        ("1" * 100, 0.05, "promoted", "dominant"),
        ("1" * 20, 0.05, "inconclusive", "unclear"),
        ("1" * 20, 0.2, "promoted", "dominant"),
        ("0" * 30 + "1" * 70, 0.05, "inconclusive", "trade-off"),
    ],
)
def test_a_lower_cost_is_promoted_only_if_success_is_shown_to_hold(success, margin, word, named):
    count = len(success)
    a, b = side("1" * count, cost=range(10, 10 + count)), side(success, cost=range(1, 1 + count))
    decision, said = judged(a, b, "cost", margin)
    assert (decision.word, said) == (word, named)


def test_the_cases_asked_for_a_margin_are_enough_to_meet_it():
    def cheaper(count):
        return judged(side("1" * count, cost=[2] * count), side("1" * count, cost=[1] * count), "cost")[0]

    asked = cheaper(20).to_settle
    assert (asked.measure, cheaper(asked.cases).word) == ("success", "promoted")
    assert asked.cases < 90


def test_more_success_for_more_tokens_is_a_trade_off():
    a, b = side("0" * 20, tokens=[100] * 20), side("1" * 20, tokens=[300] * 20)
    assert (judged(a, b)[0].word, judged(a, b)[1]) == ("promoted", "trade-off")
    assert judged(a, side("0" * 20, tokens=[300] * 20))[1] == "dominated"
    assert judged(a, side("1" * 20, tokens=[101] * 20))[1] == "dominant"


def test_a_target_is_a_metric_or_a_scorer_and_a_measurement_needs_a_side():
    scorers = {"compliance": Kind.JUDGE, "words": Kind.MEASUREMENT}
    assert target_named("Total_Tokens", scorers) == BUILT_IN["tokens"]
    assert target_named("compliance", scorers).is_rate
    assert target_named("words:lower", scorers).is_cost
    for wrong, message in (("words", "words:higher"), ("complience", "Did you mean"), ("cost:higher", "own")):
        with pytest.raises(BadInput, match=message):
            target_named(wrong, scorers)


@pytest.mark.parametrize(("model", "rate", "repeats"), [(alike, 0.5, 5), (varied, 0.9, 1)])
def test_identical_agents_are_seldom_told_apart(model, rate, repeats):
    promoted, rejected, covered = simulate(model, (rate, rate), 100, repeats, 60)
    assert promoted <= 0.05
    assert rejected <= 0.1
    assert covered >= 0.95


def test_a_gain_of_twenty_points_is_mostly_promoted():
    assert simulate(reshuffled, (0.5, 0.7), 100, 3, 40)[0] >= 0.8


def test_fewer_loops_do_not_promote_an_agent_that_succeeds_less():
    before, after = (
        {name: {f"c{n}": [value] for n in range(12)} for name in ("success", "loop_rate")} for value in (1, 0)
    )
    figures = {name: figure_of(before, after, BUILT_IN[name]) for name in before}
    decision = decide(before, after, figures, BUILT_IN["loop_rate"], 0.05)
    assert (decision.word, decision.reasons) == ("rejected", ["success is worse beyond chance"])
