"""Korean street addresses, by road name or by lot number, and the flat that follows them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tracejury.masking.vocabulary import PROVINCES, TOWNS

_SIGN = re.compile(r"[로길동리가] ?(?:산 ?|지하 ?)?[1-9]")
_ROAD = r"[가-힣][가-힣\d·]{0,11}(?:(?<!으)로(?: ?\d{1,4}(?:번|[가-힣])?길)?|길)"
_LOT = r"[가-힣]{1,6}(?:\d{0,2}동|\d가)|(?<=[읍면] )[가-힣]{1,5}리"
# A house number is no amount: nothing but a particle follows it.
_NUMBER = (
    r"[1-9]\d{0,3}(?:-\d{1,4})?(?:번지|(?![.,:~/-]\d|[\d%A-Za-z])"
    r"(?=[^가-힣]|$|에|으?로|입니|[이가은는을를의요과와인](?![가-힣])|이[고며에라]|예요|까지|부터|맞))"
)
_STREET = re.compile(
    rf"(?<![가-힣])(?P<region>(?:(?:[가-힣]{{1,8}}[시도군구읍면]|{'|'.join(sorted(PROVINCES))}) ){{0,5}})"
    rf"(?:[가-힣]{{1,5}}\d?동 (?={_ROAD}))?(?P<street>{_ROAD}|{_LOT}) ?(?:산 ?|지하 ?)?(?P<number>{_NUMBER})"
)
_RANK = re.compile(r"(?:특별자치|특별|광역|특례)?[시도]$|구$")
_BLOCK = r"(?:\d{1,4}|[A-Za-z가나다라마])동"
_DOOR = r"(?:B|지하 ?)?\d{1,4}(?:-\d{1,4})?호(?!선|점|기|봉)"
_FLOOR = r"(?:B|지하 ?)?\d{1,3}층"
_BUILDING = r"[가-힣A-Za-z][가-힣A-Za-z\d-]{1,19}"
_HOMES = r"(?:아파트|빌라|맨션|오피스텔|주택|빌딩|타워|청사)"
_NOTE = rf"\([가-힣\d]{{1,8}}[동가](?:,? {_BUILDING}){{0,2}}\)"  # (역삼동, 한솔아파트)
_FLAT = re.compile(
    rf"(?:, ?| )(?P<flat>(?:{_NOTE},? )?(?:(?:{_BUILDING} |\d{{1,2}}(?:차|단지) ){{0,3}}?"
    rf"(?P<door>(?:{_BLOCK} ?)?(?:(?:{_FLOOR} ?)?{_DOOR}|{_FLOOR})|\d{{1,4}}동|\d{{3}}-\d{{3,4}}(?![\d-]))"
    rf"|{_BUILDING}{_HOMES})(?: ?{_NOTE})?|{_NOTE})"
)
_FLAT_SIGN = re.compile(r"동 ?\d{1,4}호")
_FLAT_ALONE = re.compile(rf"(?<![가-힣\dA-Za-z])(?:{_BUILDING}{_HOMES} ?)?(?P<door>{_BLOCK} ?{_DOOR})")
_DOOR_PART = re.compile(rf"{_BLOCK}|{_FLOOR}|{_DOOR}")
_REACH = 70  # from the start of an address to its house number


class Piece(NamedTuple):
    start: int
    end: int
    identity: str


class Address(NamedTuple):
    street: Piece
    rest: list[Piece]  # the flat and the postcode, each with a token of its own
    plain: bool  # its shape alone shows that it is an address


def korean_addresses(text: str) -> Iterator[Address]:
    if text.isascii():
        return
    for start, end in _stretches(text):
        for match in _STREET.finditer(text, start, end):
            begins = _region_start(match)
            rest = []
            if flat := _FLAT.match(text, match.end()):
                rest = [Piece(*flat.span("flat"), door_identity(flat["door"] or flat["flat"]))]
            identity = f"{match['street'].replace(' ', '')} {match['number'].removesuffix('번지')}"
            street = Piece(match.end("region") if begins is None else begins, match.end(), identity)
            yield Address(street, rest, begins is not None or bool(flat and "호" in (flat["door"] or "")))
    if _FLAT_SIGN.search(text):
        for match in _FLAT_ALONE.finditer(text):
            yield Address(Piece(*match.span(), door_identity(match["door"])), [], True)


def door_identity(written: str) -> str:
    """The block, floor and door without the building's name, which is often left out."""
    return " ".join(_DOOR_PART.findall(written)).lower() or written.lower()


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    """The parts of the text that are worth searching. Each ends well after the last number in it."""
    start = end = 0
    for sign in _SIGN.finditer(text):
        if sign.start() - _REACH > end:
            yield start, end
            start = sign.start() - _REACH
        end = sign.end() + 24
    yield start, end


def _region_start(match: re.Match[str]) -> int | None:
    """Where a real region begins: 필요시 and 친구 only end like one."""
    position, words = match.start(), match["region"].split()
    for index, word in enumerate(words):
        stem = word if word in PROVINCES else _RANK.sub("", word)
        county = word.endswith("군") and index + 1 < len(words)
        if stem in PROVINCES or stem in TOWNS or county:
            return position
        position += len(word) + 1
    return None
