from datetime import timedelta

import pytest

from tests.support.record import DAY
from tracejury.errors import BadInput
from tracejury_cli.views.reporting import show_around
from tracejury_reporter.around import compare_around, periods
from tracejury_reporter.statistics.intervals import difference, wilson


def on(days):
    return DAY + timedelta(days=days)


def test_intervals_match_newcombe_s_published_examples():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=5e-5)
    assert wilson(0, 20) == (0, pytest.approx(0.1611, abs=5e-5))
    assert wilson(0, 0) == (0, 1)
    assert difference((48, 80), (56, 70)) == pytest.approx((0.0524, 0.3339), abs=5e-5)


def test_the_periods_are_equal_even_when_the_release_is_recent():
    assert periods(DAY, 7, on(30)) == ((on(-7), on(-1)), (DAY, on(6)))
    assert periods(DAY, 7, on(2)) == ((on(-3), on(-1)), (DAY, on(2)))
    with pytest.raises(BadInput, match="still to come"):
        periods(DAY, 7, on(-1))


def test_a_change_is_named_only_beyond_chance_and_under_one_scorer_version(either, capsys):
    for day, passed, failed in ((on(-3), 1, 50), (on(-1), 20, 20), (DAY, 38, 2), (on(2), 1, 50)):
        good = either.answers(passed, day=day)
        either.answers(failed, day=day, numeric_grounding="failed")
        either.thumbs(good[:3], day == DAY, day=day)
        either.thumbs(good[3:5], day != DAY, day=day)
        either.fetched(day)
    either.answer(version="v1", compliance="failed", day=on(-2))
    either.write(
        lambda connection: connection.exec_driver_sql(
            "UPDATE verdicts SET version = 'v0' WHERE scorer = 'compliance'"
        )
    )
    either.answer(compliance="passed", day=on(1))
    found = either.read(compare_around, either.experiment, *periods(DAY, 2, on(30)))
    assert (found.like_ratio.before, found.like_ratio.after, found.like_ratio.reading) == (
        (2, 5),
        (3, 5),
        "within chance",
    )
    assert {name: each.reading for name, each in found.scorers.items()} == {
        "numeric_grounding": "better",
        "relevance_to_query": "within chance",
        "compliance": "scorer changed",
    }
    assert found.incomplete_days == [on(-2), on(1)]
    assert found.as_json()["scorers"]["numeric_grounding"]["delta"] == pytest.approx(18 / 41)
    show_around(found)
    assert "+43.9" in capsys.readouterr().out
