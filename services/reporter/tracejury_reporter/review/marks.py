"""Finds an answer's figures in its stored text.

Their offsets were taken before masking, so each masking token moves all that follows by an unknown amount.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from tracejury.masking import TOKEN

_PLACES, _WITNESSES = 50, 20  # bound the work for one figure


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
        """The right place puts the next figures right too. Among equals, the least moved one."""
        moved = start - figures[0]["start"]
        return sum(answer.startswith(each["text"], each["start"] + moved) for each in figures), -abs(
            start - unmoved
        )

    whole = re.compile(
        rf"(?<!\d)(?<!\d[.,]){re.escape(text)}(?!(?<=\d)[.,]?\d)"
    )  # not part of a longer number
    places = (each.start() for each in islice(whole.finditer(answer, token.start()), _PLACES))
    return max(places, key=fit, default=None)
