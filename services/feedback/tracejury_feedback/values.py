"""What the value of a `user_feedback` assessment means: a thumb, a rating, or neither."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tracejury.settings import Settings

_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "up", "thumbsup", "like", "liked"), True),
    **dict.fromkeys(("good", "positive", "helpful", "👍", "좋아요"), True),
    **dict.fromkeys(("false", "no", "n", "down", "thumbsdown", "dislike"), False),
    **dict.fromkeys(("disliked", "bad", "negative", "unhelpful", "nothelpful", "👎", "싫어요"), False),
}
_THUMBS = {1.0: True, 0.0: False, -1.0: False}
_NUMBER = re.compile(r"([+-]?[0-9]{1,9}(?:\.[0-9]+)?)(/[0-9]+|stars?|점)?")


@dataclass(frozen=True)
class Scale:
    """How one experiment's numbers are read. Only the others tell whether a 1 is a like or one star."""

    like_from: float | None = None
    dislike_up_to: float | None = None
    has_ratings: bool = False  # the numbers are not shown to be thumbs

    @classmethod
    def of(cls, settings: Settings, shown: Iterable[bool | None]) -> "Scale":
        """`shown` is what `on_scale` says of the experiment's answers."""
        if given := settings.feedback_ratings:
            return cls(given.like_from, given.dislike_up_to)
        return cls(has_ratings=set(shown) - {None} != {False})

    def thumb(self, value: object) -> bool | None:
        if (number := number_in(value)) is None:
            return _WORDS.get(_word(value))
        if self.like_from is not None and self.dislike_up_to is not None:
            return True if number >= self.like_from else False if number <= self.dislike_up_to else None
        return None if self.has_ratings or is_rating(value) else _THUMBS[number]


def number_in(value: object) -> float | None:
    match = _NUMBER.fullmatch(_word(value))
    return float(match[1]) if match else None


def on_scale(numbers: Iterable[object]) -> bool | None:
    """True with a rating among them, else False with a 0 or -1. None for 1s alone, which may be either."""
    telling = [each for each in numbers if is_rating(each) or number_in(each) != 1]
    return any(map(is_rating, telling)) if telling else None


def is_rating(value: object) -> bool:
    """Whether it can only be a number on a scale."""
    match = _NUMBER.fullmatch(_word(value))
    return bool(match and (match[2] or float(match[1]) not in _THUMBS))


def _word(value: object) -> str:
    word = "".join(str(value).lower().replace("_", "").replace("thumbs-", "thumbs").split())
    return word.rstrip("\ufe0f🏻🏼🏽🏾🏿")
