"""Finds quoted words in a text, whatever became of their letter case, spacing, punctuation and Markdown."""

import re
from collections.abc import Iterator
from typing import Any

# A number keeps its decimal point and its sign: "1.5" is no quote of "15", nor "3" of "-3".
_WORD = re.compile(r"(?:(?<![\w.-])-)?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|[a-z]+|[^\W_\d]", re.IGNORECASE)
_ESCAPE = re.compile(r"\\+[nrt]")
_GAP = re.compile(r"\.{3}|…|\[cut\]")
_LIST_NUMBER = re.compile(r"^\W*\d{1,2}[.)] ")
_DENIAL = re.compile(r"(?:\w+ ){0,2}(?:not|no|never|t|안|못|않|없)(?: \w+){0,2}")
_SHORTEST = 8  # bytes, so about two English words or three Hangul syllables


def span_of(words: str, text: str) -> tuple[int, int] | None:
    """Where the words first stand in the text."""
    found, wanted = list(_WORD.finditer(text)), _words(_LIST_NUMBER.sub("", words))
    have = [_plain(each[0]) for each in found]
    starts = (n for n in range(len(have)) if wanted and have[n : n + len(wanted)] == wanted)
    start = next(starts, None)
    return None if start is None else (found[start].start(), found[start + len(wanted) - 1].end())


def is_drawn_from(words: str, text: str) -> bool:
    """Whether at least half of the words stand in the text, as they do when it is reworded."""
    have, wanted = set(_words(text)), _words(words)
    return 2 * sum(each in have for each in wanted) >= len(wanted) > 0


class Quotable:
    """A JSON value from which a judge may quote."""

    def __init__(self, value: Any) -> None:
        self._text = _spaced(" ".join(_parts(value, keys=True)))
        self._values = set(map(_spaced, _parts(value, keys=False)))

    def holds(self, quote: str) -> bool:
        """A quote may skip with "…", but not just a "not". A very short one must be a whole value."""
        pieces = [spaced for each in _GAP.split(quote) if (spaced := _spaced(each)) != " "]
        end = 0
        for piece in pieces:
            if (start := self._text.find(piece, max(end - 1, 0))) < 0:
                return False
            if end and _DENIAL.fullmatch(self._text, end, start):
                return False
            end = start + len(piece)
        return any(
            each in self._values or len(each.replace(" ", "").encode()) >= _SHORTEST for each in pieces
        )


def _parts(value: Any, keys: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from [str(key)] if keys else []
            yield from _parts(item, keys)
            if not (keys or isinstance(item, dict)):
                yield f"{key} {'null' if item is None else item}"
    elif isinstance(value, list):
        for item in value:
            yield from _parts(item, keys)
    else:
        yield "null" if value is None else str(value)


def _spaced(text: str) -> str:
    return "".join(f" {word}" for word in _words(text)) + " "


def _words(text: str) -> list[str]:
    return [_plain(word) for word in _WORD.findall(_ESCAPE.sub(" ", text))]


def _plain(word: str) -> str:
    return word.casefold().replace(",", "")
