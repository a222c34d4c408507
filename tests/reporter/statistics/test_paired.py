from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest, fisher_exact

from tracejury.golden.pass_k import Trials
from tracejury_reporter.statistics.paired import of_amounts, of_rates
from tracejury_reporter.statistics.power import size_for
from tracejury_reporter.statistics.regressions import LEVEL, corrected_p_values


@pytest.mark.parametrize(
    ("lost", "won", "tied"),
    [(5, 24, 68), (16, 15, 66), (0, 5, 0), (0, 6, 90), (1, 0, 0), (0, 60, 0), (1200, 1300, 2000)],
)
def test_one_trial_each_is_the_exact_mcnemar_test(lost, won, tied):
    estimate = of_rates([-1] * lost + [1] * won + [0] * tied)
    assert estimate.p_value == pytest.approx(binomtest(lost, lost + won).pvalue, rel=1e-9, abs=0)


def test_cases_that_all_agree_leave_the_exact_binomial_bound():
    reach = 1 - 0.025 ** (1 / 20)
    assert of_rates([0] * 20) == (0, pytest.approx((-reach, reach)), 1)


def test_the_interval_of_rates_is_that_of_randomly_weighted_cases():
    differences = [1, 2 / 3, 2 / 3, 1 / 3, 0, 0, 0, -1 / 3, 1 / 3, 0.2]
    weights = np.random.default_rng(1).dirichlet(np.ones(11), 200_000)
    ends = np.quantile(weights @ [*differences, -1], 0.025), np.quantile(weights @ [*differences, 1], 0.975)
    assert of_rates(differences).interval == pytest.approx(ends, abs=0.005)


@settings(max_examples=40)
@given(st.lists(st.integers(-2, 5).map(lambda n: n / 5), min_size=1, max_size=30))
def test_an_interval_excludes_zero_exactly_when_its_test_does(differences):
    for test in (of_rates, of_amounts):
        estimate = test(differences)
        assert bool(estimate.sign) == (estimate.p_value < 0.05)
        low, high = estimate.interval or (-1, 1)
        assert low - 1e-9 <= estimate.delta <= high + 1e-9


def test_amounts_get_the_p_value_of_all_sign_flips():
    differences = [3, 8, -2, 5, 0, 13, 1, -3, 6]
    sums = [np.dot(signs, differences) for signs in product((1, -1), repeat=9)]
    assert of_amounts(differences).p_value == np.mean(np.abs(sums) >= sum(differences))


def test_one_huge_saving_does_not_hide_that_every_case_got_cheaper():
    assert of_amounts([-10] * 19 + [-100_000]).sign == -1


def test_five_amounts_bound_nothing():
    assert of_amounts([1] * 5) == (1, None, 0.0625)


def test_a_lone_case_gets_fishers_p_value():
    [p_value] = corrected_p_values([(Trials(10, 9), Trials(8, 2))])
    assert p_value == pytest.approx(fisher_exact([[9, 1], [2, 6]], "greater").pvalue)


def test_a_broken_case_is_corrected_for_the_cases_that_could_look_as_broken():
    broken, stable, flaky = (Trials(5, 5), Trials(5, 0)), (Trials(5, 5),) * 2, (Trials(5, 2), Trials(5, 3))
    assert corrected_p_values([broken, *[stable] * 99])[0] == pytest.approx(1 / 252)
    assert corrected_p_values([broken, *[flaky] * 99])[0] == pytest.approx(100 / 252)
    assert not corrected_p_values([(Trials(3, 3), Trials(3, 0))])[0] < LEVEL


def test_the_cases_said_to_settle_it_do_so_about_four_times_in_five():
    pairs = [([0], [1])] * 9 + [([1], [0])] * 3 + [([1], [1])] * 28
    cases = size_for(pairs, 0.15, bounded=True).cases
    draws = np.random.default_rng(0).multinomial(cases, [3 / 40, 9 / 40, 28 / 40], 200)
    shown = [binomtest(lost, lost + won).pvalue < 0.05 for lost, won, _ in draws]
    assert 0.72 < np.mean(shown) < 0.92


def test_repeats_are_offered_for_noise_and_not_for_cases_that_really_differ():
    noisy = [([0, 1, 0], [1, 0, 1])] * 20 + [([1, 0, 1], [0, 1, 0])] * 10
    certain = [([0] * 3, [1] * 3)] * 8 + [([1] * 3, [0] * 3)] * 5 + [([1] * 3, [1] * 3)] * 17
    assert 3 < size_for(noisy, 0.15, bounded=True).repeats < 30
    assert size_for(certain, 0.1, bounded=True).repeats is None
