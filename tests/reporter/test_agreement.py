import pytest

from tests.support.record import DAY
from tracejury.tracking.trace import Assessment, TraceInfo
from tracejury_cli.views.reporting import show_agreement
from tracejury_reporter.agreement import Confusion, measure_agreement, opinions_in
from tracejury_reporter.review.reviews import give_verdict

SCORER = "relevance_to_query"


def test_kappa_discounts_chance_and_says_when_it_means_little():
    textbook = Confusion(both_passed=20, both_failed=15, only_scorer_failed=10, only_people_failed=5)
    assert (textbook.agreement, textbook.kappa, textbook.too_few) == (0.7, pytest.approx(0.4), False)
    always_passes = Confusion(both_passed=96, only_people_failed=4)
    assert (always_passes.kappa, always_passes.too_few) == (0, True)
    assert Confusion(both_passed=50).kappa is Confusion().kappa is None
    assert Confusion(10, 10).too_few


def test_each_trace_counts_once_by_people_s_last_word_and_thumbs_are_kept_apart(either, capsys):
    def in_mlflow(trace_id, value, person="lee", source="HUMAN", **fields):
        return TraceInfo(
            trace_id,
            "7",
            0,
            "OK",
            assessments=(Assessment("a", SCORER, value, None, source, person, **fields),),
        )

    agreed, overruled, split, mirrored = either.answers(4)
    strict, errored = either.answer(relevance_to_query="failed"), either.answer(relevance_to_query="errored")
    for trace_id, person, passed in (
        (agreed, "kim", False),
        (agreed, "kim", True),
        (agreed, "lee", True),
        (split, "kim", True),
        (errored, "kim", True),
    ):
        either.write(give_verdict, trace_id, SCORER, person, passed)
    infos = [
        in_mlflow(agreed, False, updated_ms=1),
        in_mlflow(overruled, "No", overrides="tj-1"),
        in_mlflow(overruled, True, "park", valid=False),
        in_mlflow(split, False),
        in_mlflow(strict, True),
        in_mlflow(mirrored, False, metadata={"tracejury.review": "1"}),
        in_mlflow(mirrored, False, source="LLM_JUDGE"),
    ]
    either.thumbs([strict], False)
    found = either.read(measure_agreement, either.experiment, DAY, DAY, opinions_in(infos))
    assert found.reviewers == {SCORER: Confusion(1, 0, 1, 1, left_out=2), "numeric_grounding": Confusion()}
    assert found.thumbs == {
        SCORER: Confusion(both_failed=1),
        "numeric_grounding": Confusion(only_people_failed=1),
    }
    show_agreement(found)
    assert "too few" in capsys.readouterr().out
