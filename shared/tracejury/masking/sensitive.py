"""A piece of personal data in a text, and the token that takes its place."""

import re
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Literal, NamedTuple, get_args

DataKind = Literal[
    "email",
    "phone",
    "card",
    "account",
    "resident",
    "secret",
    "name",
    "address",
    "birth",
    "passport",
    "licence",
]

HASH_LENGTH = 10
TOKEN = re.compile(rf"\[(?:{'|'.join(get_args(DataKind))}):[a-z]{{{HASH_LENGTH}}}\]")

# Stands in for what is masked already while the rest is searched. Nothing is found that touches it, and
# no word acts across it, which is why masking twice changes nothing.
HIDDEN = "\ue000"

# What stands between a label and its value in prose, Markdown, JSON or XML.
SEPARATOR = r"(?:[ \"'*`]{0,4}[:=|>][\s\"'*`]{0,6})"

_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width forms
_PLAIN |= dict.fromkeys(map(ord, "‐‑‒–—−"), ord("-")) | dict.fromkeys(
    map(ord, "\xa0\u2009\u202f\u3000"), ord(" ")
)
_PLAIN[ord("İ")] = ord("I")  # the one letter that grows in lower case
_VARIANT = re.compile(f"[{''.join(map(chr, _PLAIN))}]")
_ESCAPE = re.compile(r"\\(?:[nrt\"]|u[0-9a-fA-F]{4})")


class Certainty(IntEnum):
    """Whether a name, address or birth date is a private person's. Of two sightings, the higher decides."""

    LIKELY = 0
    PUBLISHED = 1  # a shop's or a public figure's, so it stays readable
    SURE = 2


class SensitiveValue(NamedTuple):
    start: int
    end: int
    kind: DataKind
    identity: str  # the same for every way of writing one value
    certainty: Certainty = Certainty.SURE
    part: bool = False  # a flat's number or a postcode, which says little without its street

    def moved(self, by: int) -> "SensitiveValue":
        return self._replace(start=self.start + by, end=self.end + by)


def plain(text: str) -> str:
    """The text at the same length, with one spelling of digits, dashes and spaces, and tokens hidden."""
    if "[" in text:
        text = TOKEN.sub(lambda token: HIDDEN * len(token[0]), text)
    if "\\" in text:
        text = _ESCAPE.sub(lambda escape: " " * len(escape[0]), text)
    return text if text.isascii() else _VARIANT.sub(lambda sign: sign[0].translate(_PLAIN), text)


def apart(findings: Iterable[SensitiveValue]) -> list[SensitiveValue]:
    """In order, without overlaps. The earlier one is kept, then the longer, then the one given first."""
    kept: list[SensitiveValue] = []
    for finding in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        if not kept or finding.start >= kept[-1].end:
            kept.append(finding)
    return kept


def replace(text: str, findings: Iterable[SensitiveValue], by: Callable[[SensitiveValue], str]) -> str:
    parts, position = [], 0
    for finding in findings:
        parts += [text[position : finding.start], by(finding)]
        position = finding.end
    return "".join([*parts, text[position:]])
