from itertools import islice

import pytest

from benchmarks.audit import simulate
from tracejury_reporter.statistics.intervals import wilson
from tracejury_reporter.statistics.stratified import Stratum, estimate, interval, rulings_to_halve, turns


@pytest.mark.parametrize(
    ("true_rate", "scorer"), [(0.6, "lenient"), (0.9, "strict"), (0.8, "good"), (0.985, "lenient")]
)
def test_the_interval_covers_the_truth_and_is_narrower_than_rulings_alone(true_rate, scorer):
    found = simulate(true_rate, scorer, 2_000)
    assert 0.93 <= found.covered <= 0.98
    assert abs(found.bias) < 0.004
    assert found.width < 0.95 * found.width_alone


@pytest.mark.parametrize("options", [{}, {"ruled": 30}, {"skipped": 0.5}])
def test_a_near_perfect_scorer_an_early_stop_and_skipped_failures_do_not_break_it(options):
    assert simulate(0.8, "near-perfect", 500, **options).covered >= 0.93


def test_strata_weigh_by_their_size_and_not_by_their_rulings():
    assert estimate([Stratum(9_000, 45, 5), Stratum(1_000, 10, 40)]) == pytest.approx(0.83)


def test_one_large_stratum_gives_about_wilson_s_interval():
    assert interval([Stratum(10**9, 50, 50), Stratum(0)]) == pytest.approx(wilson(50, 100), abs=0.001)


def test_people_who_never_disagree_still_leave_room_on_both_sides():
    low, high = interval([Stratum(9_000, 85, 0), Stratum(1_000, 0, 15)])
    assert 0.86 < low < 0.875
    assert 0.91 < high < 0.93


def test_a_stratum_with_no_ruling_may_be_anything_and_a_whole_one_is_known():
    assert interval([Stratum(90, 81, 9), Stratum(10, presumed=0)]) == pytest.approx((0.81, 0.91))
    whole = [Stratum(9, 8, 1), Stratum(1, 1)]
    assert (interval(whole), rulings_to_halve(whole, 2_000)) == (pytest.approx((0.9, 0.9)), 0)


def test_halving_takes_about_four_times_the_rulings_unless_skips_prevent_it():
    strata = [Stratum(80_000, 60, 15), Stratum(20_000, 10, 15)]
    assert 270 < rulings_to_halve(strata, 2_000) < 320
    assert rulings_to_halve(strata, 300) is None
    assert rulings_to_halve([Stratum(80_000, 50, 10, 40)], 2_000) is None


def test_the_rarer_verdict_gets_more_than_its_share_and_no_more_than_it_has():
    assert sum(islice(turns([9_500, 500]), 100)) == 9
    assert sum(islice(turns([10**6, 1]), 2)) == 1
    assert sorted(turns([2, 0, 1])) == [0, 0, 2]


@pytest.mark.parametrize("scorer", ["good", "noisy", "near-perfect"])
@pytest.mark.parametrize("answers", [150, 250])
def test_a_short_period_is_covered_though_its_rate_moves_in_whole_answers(scorer, answers):
    assert min(simulate(rate, scorer, 1_000, answers).covered for rate in (0.8, 0.96, 0.985)) >= 0.93
