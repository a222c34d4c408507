"""The words that say what a figure of the answer is a figure of, from the nearest outwards."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.reader import sentence_span

_JOINT = re.compile(
    r"(?!(?:(?<=\d{4}),|(?<=\d{4} )(?:and|to)) (?:and )?(?:FY ?)?20\d\d)"  # years in a list stay together
    r"(?:(?<!\b\d)(?<!\b\d\d),|\b(?:to|from|and|or|but|while|whereas|vs|versus|compared|than)\b)"
    r"|[;|=+→]|\((?![^(]*\))|(?<=[고며와과]) |에서"
)
_BASELINE = re.compile(
    r"\b(?:from|than|versus|vs\.?|against|compared (?:to|with))(?: about| approximately)? \Z"
)
# "up from 2018", "2022년 대비": what a figure is compared with is not what it is of.
_COMPARED = re.compile(
    r"\b(?:from|than|versus|vs\.?|over|since|before|after|compared (?:to|with))"
    r"(?: (?:the|fiscal|year|end|of|that|in))* [\w&]+(?: \d+,?)*|\S+ ?(?:대비|보다|에 비해|이후|이전)",
    re.IGNORECASE,
)
_HEADING = re.compile(r"#.{1,70}|[^\d\n]{0,50}(?:\d{1,8}[^\d\n]{0,20}){0,3}")
_BULLET = re.compile(r"\s*(?:(?:[-*•]|\d+[.)]) )?")
_LEAD = re.compile(r" *(?:[-*•]|\d+[.)]) [^:\n]{1,70}:")  # of a list item with several sentences
_PRICE = re.compile(r"[$€£₩] ?\d|\d ?원|\d\.\d\d\b")
_PRICE_LABEL = re.compile(r"\W*(?:price|cost|가격)\W*", re.IGNORECASE)
_DESCRIBED = re.compile(r"\(([^()]{1,80})\)\W{0,3}(?:(?:is|costs|at|for|priced|[은는]) ){0,2}\Z")
_REPLACES = re.compile(
    r"\b(?:instead|than|from|replac\w+|\w*chang\w+|upgrad\w+|swap\w*|refund\w*)\b|대신|보다|교환|환불", re.I
)


class Clause(NamedTuple):
    before: str
    after: str
    span: tuple[int, int]  # the stretch of the answer whose figures these words speak for

    @property
    def words(self) -> str:
        return f"{self.before} ¦ {self.after}"


def clauses_of(text: str, claim: Amount, amounts: Sequence[Amount]) -> Iterator[Clause]:
    """Its own part of the sentence, the sentence, and the heading above. In a table, its row and column."""
    start, end = sentence_span(text, claim)
    line_start = text.rfind("\n", max(claim.start - 2000, 0), claim.start) + 1
    if text.startswith("|", line_start):
        yield _cell(text, claim, line_start)
        return
    index = bisect_left(amounts, claim.start, key=lambda amount: amount.start)
    before, after = text[start : claim.start], text[claim.end : end]
    if index and amounts[index - 1].start >= start:
        before = text[amounts[index - 1].end : claim.start]
        before = before[joint.start() :] if (joint := _JOINT.search(before)) else before
    if index + 1 < len(amounts) and amounts[index + 1].start < end:
        after = text[claim.end : amounts[index + 1].start]
        after = after if _JOINT.search(after) else ""
    after = _JOINT.split(after, maxsplit=1)[0]
    is_baseline = _BASELINE.search(before) or text.startswith(("에서", "보다", " 대비"), claim.end)
    own = before if not is_baseline else "" if before.isascii() else before[-8:]
    yield Clause(_COMPARED.sub(" ", own), _COMPARED.sub(" ", after), (start, end))
    if not is_baseline:
        yield Clause(_COMPARED.sub(" ", text[start : claim.start]), "", (start, end))
        if lead := _LEAD.match(text, line_start, start):
            yield Clause(_COMPARED.sub(" ", lead[0]), "", (line_start, end))
        yield from _heading(text, line_start)


def description_of(text: str, claim: Amount) -> str:
    """The words that describe what a price is for: its list item or row, or else those right before it."""
    start, end = sentence_span(text, claim)
    before, after = text[start : claim.start], text[claim.end : end]
    if _PRICE.search(f"{before} {after}"):
        return ""
    *above, line = text[max(claim.start - 600, 0) : claim.start].split("\n")
    if not (depth := _depth(line)) and not line.startswith("|"):
        return described[1] if (described := _DESCRIBED.search(before)) else ""
    if re.search(r"[^\W\d]", line) and not line.startswith("|"):
        after = ""  # what follows a labelled price is a remark, often on another variant
    for each in reversed(above) if _PRICE_LABEL.fullmatch(line) else ():  # one option to a line
        if _PRICE.search(each) or not each.strip():
            break
        before = f"{each} {before}"
        if _depth(each) < depth:
            break
    return f"{before} {after}" if not _REPLACES.search(f"{before} {after}") else ""


def _depth(line: str) -> int:
    return len(bullet[0]) if (bullet := _BULLET.match(line)) and bullet[0].strip() else 0


def _cell(text: str, claim: Amount, line_start: int) -> Clause:
    cells = text[line_start : claim.start].split("|")
    rows = text[max(line_start - 4000, 0) : line_start].split("\n")[:-1]
    while len(rows) > 1 and rows[-2].startswith("|") and not re.fullmatch(r"[ |:-]+", rows[-1]):
        rows.pop()
    header = rows[-2].split("|") if len(rows) > 1 and rows[-2].startswith("|") else []
    names = [cell for cell in cells[1:-1] if not re.match(r"\W*\d", cell) or cell is cells[1]]
    return Clause(" ".join(names[:2]), "".join(header[len(cells) - 1 : len(cells)]), (claim.start, claim.end))


def _heading(text: str, line_start: int) -> Iterator[Clause]:
    """The short line that a list item hangs from."""
    below = text[line_start : line_start + 2000].split("\n")
    own, position = _depth(below[0]), line_start
    for line in reversed(text[max(line_start - 1000, 0) : line_start].split("\n")[:-1] if own else []):
        position -= len(line) + 1
        if line.strip() and _depth(line) < own:
            items = next(
                (n for n, each in enumerate(below) if each.strip() and _depth(each) < own), len(below)
            )
            if _HEADING.fullmatch(line):
                yield Clause(
                    _COMPARED.sub(" ", line), "", (position, line_start + len("\n".join(below[:items])))
                )
            return
