"""Finds an answer's figures in its stored text.

Their offsets were taken before masking, so each masking token moves all that follows by an unknown amount.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from tracejury.masking import TOKEN

_PLACES, _WITNESSES = 8, 12  # bound the work for one figure


class Piece(NamedTuple):
    text: str
    figure: int | None = None  # its position among the figures


def marked(answer: str, figures: Sequence[Mapping[str, Any]]) -> list[Piece]:
    """The whole answer in pieces. A figure that was itself masked or cut off marks nothing."""
    pieces, done, shift = [], 0, 0
    for number, figure in enumerate(figures):
        start = _place(answer, figures[number : number + _WITNESSES], done, shift)
        if start is not None:
            pieces += [Piece(answer[done:start]), Piece(figure["text"], number)]
            done, shift = start + len(figure["text"]), start - figure["start"]
    return [each for each in (*pieces, Piece(answer[done:])) if each.text]


def _place(answer: str, figures: Sequence[Mapping[str, Any]], done: int, shift: int) -> int | None:
    """Where the first of these stands, given that the text up to `done` has moved by `shift`."""
    text, unmoved = figures[0]["text"], int(figures[0]["start"]) + shift
    token = TOKEN.search(answer, done)
    if token is None or unmoved < token.start():
        return unmoved if unmoved >= done and answer.startswith(text, unmoved) else None

    def fit(start: int) -> tuple[int, int]:
        """The right place leaves room for the next figures, and has them at their old distances."""
        moved, end, room = start - figures[0]["start"], start, 0
        for each in figures:
            if found := _whole(each["text"]).search(answer, end):
                end, room = found.end(), room + 1
        return room, sum(answer.startswith(each["text"], each["start"] + moved) for each in figures)

    places = (each.start() for each in islice(_whole(text).finditer(answer, token.start()), _PLACES))
    return max(places, key=fit, default=None)


def _whole(text: str) -> re.Pattern[str]:
    """Not as part of a longer number."""
    return re.compile(rf"(?<!\d)(?<!\d[.,]){re.escape(text)}(?!(?<=\d)[.,]?\d)")
