"""Finds an answer's figures and claims in its stored text.

The figures' offsets were taken before masking, so each masking token moves all that follows by an unknown
amount.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple

from tracejury.masking import TOKEN

_PLACES, _WITNESSES = 8, 12  # bound the work for one figure


class Piece(NamedTuple):
    text: str
    figure: int | None = None  # its position among the figures, which the claims follow


def marked(answer: str, figures: Sequence[Mapping[str, Any]]) -> list[Piece]:
    """The whole answer in pieces. A figure that was itself masked or cut off marks nothing."""
    pieces, done, shift = [], 0, 0
    for number, figure in enumerate(figures):
        start = _place(answer, figures[number : number + _WITNESSES], done, shift)
        if start is not None:
            pieces += [Piece(answer[done:start]), Piece(figure["text"], number)]
            done, shift = start + len(figure["text"]), start - figure["start"]
    return [each for each in (*pieces, Piece(answer[done:])) if each.text]


def with_claims(pieces: Sequence[Piece], claims: Sequence[Mapping[str, Any]], first: int) -> list[Piece]:
    """Marks the claims too, numbered from `first`. A figure inside a claim keeps its own mark."""
    answer = "".join(each.text for each in pieces)
    owners = [each.figure for each in pieces for _ in each.text]
    # Where claims overlap, the doubtful one shows.
    for number, claim in sorted(enumerate(claims), key=lambda each: each[1]["finding"] == "supported"):
        if claim["start"] is not None:
            found = (each.start() for each in re.finditer(re.escape(claim["text"]), answer))
            start = min(found, key=lambda at: abs(at - claim["start"]), default=len(answer))
            for at in range(start, min(start + len(claim["text"]), len(answer))):
                owners[at] = first + number if owners[at] is None else owners[at]
    runs = groupby(zip(answer, owners, strict=True), key=lambda each: each[1])
    return [Piece("".join(letter for letter, _ in run), owner) for owner, run in runs]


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
