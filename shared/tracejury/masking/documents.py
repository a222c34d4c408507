"""Passport and driving licence numbers."""

import re
from collections.abc import Iterator
from typing import Literal

from tracejury.masking.cues import Cue, cue_at
from tracejury.masking.sensitive import SensitiveValue

Document = Literal["passport", "licence"]

# A Korean licence starts with its region, as a number or, on older ones, as a name.
_REGIONS = "서울 부산 경기 강원 충북 충남 전북 전남 경북 경남 제주 대구 인천 광주 대전 울산".split()  # noqa: SIM905
_END = r"(?![A-Za-z\d]|-[A-Za-z\d]|[.,]\d)"
_KOREAN_PASSPORT = re.compile(rf"M(?<![A-Za-z\d_#/=-]M)(?!20[0-3]\d[01]\d[0-3]\d)\d{{3}}[\dA-Z]\d{{4}}{_END}")
_KOREAN_LICENCE = re.compile(
    rf"(?:(?<![\w-])(?:1[1-9]|2[0-8])-|(?:{'|'.join(_REGIONS)})[ -]?)\d\d-\d{{6}}-\d\d{_END}"
)
_ANY_PASSPORT = re.compile(rf"(?<![A-Za-z\d_#/=-])[A-Z]{{1,2}}\d{{7,8}}{_END}")
_LICENCE_SIGN = re.compile(r"-\d{6}-")
_LABEL = re.compile(r"passport|여권|licen[cs]e|면허|dl ?(?:#|no|number)")
_NOT_A_DRIVERS = re.compile(r"(?:business|software|product|broker|banking|사업|영업|건설업?)[ _]?$")
_FILLER = re.compile(r"(?:[\W_]|numbers?|num|no|id|is|was|on|file|증|번호|[은는이가도]){0,14}+")
NUMBER = re.compile(
    rf"(?<![A-Za-z\d])(?!(?:19|20)\d\d[-.]\d\d?[-.])(?=(?:[A-Za-z -]{{0,6}}\d){{5}})"
    rf"[A-Za-z]{{0,5}}-?\d[A-Za-z\d]{{0,17}}(?:-[A-Za-z\d]{{1,8}}){{0,4}}{_END}(?!원|달러| ?(?:won|usd|krw))"
)


def documents(text: str, lower: str, field: Cue | None) -> Iterator[SensitiveValue]:
    """Korean ones by their shape, unless they are named as something else, and any that a word names."""
    shapes: list[tuple[Document, re.Pattern[str]]] = [("passport", _KOREAN_PASSPORT)]
    if "여권" in text or "passport" in lower:  # a list of travellers names its column only once
        shapes.append(("passport", _ANY_PASSPORT))
    if _LICENCE_SIGN.search(text):
        shapes.append(("licence", _KOREAN_LICENCE))
    for kind, shape in shapes:
        for match in shape.finditer(text):
            if (cue_at(text, *match.span()) or field) != "other":
                yield document(match, kind)
    for label in _LABEL.finditer(lower):
        filler = _FILLER.match(lower, label.end())
        number = NUMBER.match(text, filler.end()) if filler else None
        if number and not _NOT_A_DRIVERS.search(lower, max(0, label.start() - 10), label.start()):
            yield document(number, "passport" if label[0] in ("passport", "여권") else "licence")


def document_field(text: str, kind: Document) -> list[SensitiveValue]:
    match = _KOREAN_LICENCE.fullmatch(text) or NUMBER.fullmatch(text.replace(" ", "-"))
    return [document(match, kind)] if match else []


def document(match: re.Match[str], kind: Document) -> SensitiveValue:
    return SensitiveValue(*match.span(), kind, re.sub("[ -]", "", match[0]).upper())
