import pytest
from scipy.stats import fisher_exact

from benchmarks.drops import drops_found, months_with_a_false_mark
from tracejury_reporter.statistics.drops import Count, chance_of_drop, limit, ordinary


@pytest.mark.parametrize(("answers", "swing"), [(50, 0), (1_000, 0.1), (100_000, 0.2)])
def test_few_months_without_a_change_have_a_mark(answers, swing):
    assert months_with_a_false_mark(answers, swing, months=20) <= 0.1


@pytest.mark.parametrize(("answers", "to"), [(50, 0.6), (1_000, 0.8), (100_000, 0.9)])
def test_a_real_drop_is_marked(answers, to):
    assert drops_found(answers, 0.1, to, tries=20) >= 0.9


def test_among_few_answers_it_is_fisher_s_test():
    exact = fisher_exact([(2, 3), (19, 1)], alternative="less").pvalue
    assert chance_of_drop(Count(2, 3), [Count(9, 1), Count(10, 0)]) == pytest.approx(exact)


def test_the_same_fall_is_a_drop_among_steady_days_and_none_among_unsteady_ones():
    def days(*failed):
        return [Count(100_000 - each, each) for each in failed]

    (day,) = days(8_000)
    assert (
        chance_of_drop(day, days(4_900, 5_100) * 7) < limit(5) < chance_of_drop(day, days(3_500, 6_500) * 7)
    )


def test_the_days_of_an_incident_are_not_what_is_usual():
    usual = [Count(95, 5), Count(91, 9), Count(98, 2)]
    assert ordinary([*usual, Count(40, 60), Count(0, 100)]) == usual
