"""Puts a sentence that was worded in English into the reader's language.

A ledger entry's reasons and a service's causes are stored as English text, and a ledger entry never changes.
So the sentence is recognised when it is shown, by the patterns in `locales/sentences.<language>.toml`.
"""

import re
import tomllib
from functools import cache
from pathlib import Path

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_OUR_WORDS = ("measure", "clause")  # any other placeholder holds a name or a quotation, which stays
_NUMBER = r"\d+(?:\.\d+)?"
_DEEPEST = 6


def translated(sentence: str, language: str, depth: int = 0) -> str:
    """What no pattern knows, such as a server's own message, stays as it is."""
    for pattern, wording in _patterns(language) if depth < _DEEPEST else ():
        if found := pattern.fullmatch(sentence):
            values = {
                name: translated(text, language, depth + 1) if name.startswith(_OUR_WORDS) else text
                for name, text in found.groupdict().items()
            }
            return wording.format_map(values)
    return sentence


@cache
def wordings(language: str) -> dict[str, str]:
    """By their English."""
    path = Path(__file__).with_name("locales") / f"sentences.{language}.toml"
    return {} if language == "en" else tomllib.loads(path.read_text(encoding="utf-8"))


@cache
def _patterns(language: str) -> list[tuple[re.Pattern[str], str]]:
    return [(_pattern(english), wording) for english, wording in wordings(language).items()]


def _pattern(english: str) -> re.Pattern[str]:
    """A value ends where the next words first occur. The groups are atomic, so any text takes linear time."""
    first, *rest = _PLACEHOLDER.split(english)
    groups = [
        rf"(?P<{name}>{_NUMBER if name.startswith('number') else '.+?'}){re.escape(words)}"
        for name, words in zip(rest[::2], rest[1::2], strict=True)
    ]
    closed = [f"(?>{each})" for each in groups[:-1]]
    return re.compile("".join([re.escape(first), *closed, *groups[-1:]]), re.DOTALL)
