import pytest

from tracejury.scorers.grounding import history
from tracejury.scorers.grounding.scorer import NumericGrounding
from tracejury.turn import Message, Turn

OPENING = (
    Message(role="system", content="The fee is 0.35%."),
    Message(role="tool", content='{"won": 71580}'),
)


def after(messages, answer):
    later = (Message(role="tool", content=f'{{"points": {200_000 + 7 * each}}}') for each in range(messages))
    return Turn(question="And now?", answer=answer, history=(*OPENING, *later))


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("The fee is 0.35%.", "passed"),
        ("It was 71,580 won.", "passed"),
        ("약 7.2만 원이었습니다.", "passed"),
        ("It was 71,850 won.", "failed"),
    ],
)
def test_a_figure_from_the_start_of_a_long_conversation_is_still_checked(answer, status):
    assert NumericGrounding().score(after(2000, answer)).status == status


def test_what_is_read_does_not_grow_with_the_conversation():
    short, long = (history.relevant(after(count, "It was 71,580 won.")) for count in (500, 5000))
    assert len(short.history) == len(long.history) == history.WHOLE + len(OPENING)
