import pytest

from tracejury.golden.cases import group
from tracejury.verdict import Status, Verdict
from tracejury_runner.grading import ScoredTurn, grade


@pytest.mark.parametrize(
    ("statuses", "success"),
    [
        ((Status.PASSED, Status.PASSED), True),
        ((Status.ERRORED, Status.FAILED), False),
        ((Status.FAILED, Status.PASSED), False),
        ((Status.PASSED, Status.ERRORED), None),
        ((Status.NOT_ASSESSABLE, Status.PASSED), None),
        ((Status.PASSED, Status.NOT_APPLICABLE), None),
        ((Status.PASSED, None), None),
    ],
)
def test_a_conversation_succeeds_only_if_every_turn_passes(case, statuses, success):
    [scenario] = group(case(f"t{n}", conversation="c", turn=n) for n in (1, 2))
    turns = [ScoredTurn({"exact_match": Verdict(status)}, True, None) for status in statuses]
    assert grade(scenario, turns).success is success
