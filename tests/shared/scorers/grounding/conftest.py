import pytest

from tracejury.scorers.grounding import NumericGrounding
from tracejury.turn import Step, Turn


@pytest.fixture
def score():
    """Scores an answer given after some tool results."""

    def run(answer, *results, question="알려줘", history=(), language="en"):
        steps = [Step(kind="tool_result", name="lookup", content=result) for result in results]
        turn = Turn(question=question, answer=answer, history=history, steps=steps)
        return NumericGrounding(language=language).score(turn)

    return run


@pytest.fixture
def tells_apart(score):
    """The right answer passes and its wrong twin fails."""

    def check(result, right, wrong, question="알려줘"):
        passed, failed = (score(answer, result, question=question) for answer in (right, wrong))
        assert (passed.status, failed.status) == ("passed", "failed"), f"{passed.reason}\n{failed.reason}"

    return check
