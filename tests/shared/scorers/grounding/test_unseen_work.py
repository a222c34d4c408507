import pytest

from tracejury.scorers.grounding import NumericGrounding
from tracejury.turn import Expectations, Step, Turn


@pytest.mark.parametrize(
    ("steps", "status"), [((), "not_assessable"), ((Step(kind="generation"),), "failed")]
)
def test_a_golden_figure_is_failed_only_when_the_agents_work_shows(steps, status):
    turn = Turn(question="종가는?", answer="71,500원입니다.", steps=steps, expectations=Expectations())
    assert NumericGrounding().score(turn).status == status
