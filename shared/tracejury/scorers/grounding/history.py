"""The part of a long conversation that a check reads, so that its work does not grow with the square."""

import re
from itertools import islice

from tracejury.turn import Turn

WHOLE = 100  # messages; a history of this length is read whole
_LATEST = 8
_MOST_NUMBERS, _MOST_MENTIONS = 30, 5
_NUMBER = re.compile(r"[1-9][\d,.]*", re.ASCII)


def latest(turn: Turn) -> Turn:
    """With the system prompts and the last few messages, which is where most figures come from."""
    return _keeping(turn, _LATEST, set())


def relevant(turn: Turn) -> Turn:
    """With the recent history, and the older messages that have a number like one of the answer's."""
    older = [(index, each) for index, each in enumerate(turn.history[:-WHOLE]) if each.role != "assistant"]
    numbers = dict.fromkeys(re.sub(r"\D", "", each).rstrip("0") for each in _NUMBER.findall(turn.answer))
    kept: set[int] = set()
    for digits in islice(numbers, _MOST_NUMBERS):
        # The answer may have another scale, and may have rounded its last digit up.
        for start in {digits, str(int(digits[:30]) - 1)}:
            mention = re.compile(r"(?<![\d,.])(?:0\.0*)?" + "[,.]?".join(start))
            found = (index for index, each in reversed(older) if mention.search(each.content))
            kept.update(islice(found, _MOST_MENTIONS))
    return _keeping(turn, WHOLE, kept)


def _keeping(turn: Turn, last: int, kept: set[int]) -> Turn:
    older = enumerate(turn.history[:-last])
    history = (
        *(each for index, each in older if each.role == "system" or index in kept),
        *turn.history[-last:],
    )
    return turn.model_copy(update={"history": history})
