"""Values that were found to be personal in one place, and finding them again with no word beside them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile

from tracejury.masking.births import DATE, days_meant
from tracejury.masking.credentials import may_be_password
from tracejury.masking.fields import Field
from tracejury.masking.korean_names import ENDING, SURNAME
from tracejury.masking.names import LETTER
from tracejury.masking.numbers import is_amount
from tracejury.masking.search import search
from tracejury.masking.sensitive import Certainty, SensitiveValue, apart, plain
from tracejury.masking.shapes import identity
from tracejury.masking.vocabulary import ALSO_WORDS, NOT_NAMES

_FEWEST_DIGITS = 7  # a shorter number is known again only as it was written
_MOST_DIGITS = 24
_INDEXED = 64  # characters of a long value
_RUN = re.compile(r"\d(?:[ ,./_()-]{0,3}\d){6,}")
_GROUP = re.compile(r"\d{1,3}(?:,\d{3})++(?!\d)|\d+")
_ALPHANUMERIC = re.compile(rf"[{LETTER}\d]")
_IN_A_FIGURE = re.compile(r"(?<=\d[.,:/-])|\d+[.,:/-]\d|\d+[년월일]")
_BETWEEN_NAMES = re.compile(r"[ _./+-]|, |%20| [A-Za-z]\.? |")
_TITLE_AFTER = re.compile(r" ?(?:님|씨|고객|회원)")
_WORD_BEFORE = re.compile(rf"([A-Z][{LETTER}]+) (?:& |[A-Z]\. )?$")
_WORD_AFTER = re.compile(rf" (?:& |[A-Z]\. )?([A-Z][{LETTER}]+)")
_ADDRESSED = re.compile(r"(?:Mr|Mrs|Ms|Miss|Dr|Dear|Hi|Hello)\.? $")
_SURNAME_BEFORE = re.compile(rf"(?<![가-힣]){SURNAME}$")


def best(findings: Iterable[SensitiveValue], into: dict[str, SensitiveValue]) -> dict[str, SensitiveValue]:
    """Keeps one sighting of each value, by identity: the first of the most certain."""
    for finding in findings:
        if finding.identity not in into or finding.certainty > into[finding.identity].certainty:
            into[finding.identity] = finding
    return into


class Known:
    """The personal and the published values of a turn, by identity."""

    def __init__(self, values: dict[str, SensitiveValue]) -> None:
        self.values = values
        self._numbers: dict[str, SensitiveValue] = {}
        self._spellings: dict[str, SensitiveValue] = {}
        self._lengths: dict[str, set[int]] = {}  # of the spellings, by their first two characters
        self._has_births = False
        for value in values.values():
            if value.certainty != Certainty.PUBLISHED:
                self._index(value)
        firsts = re.escape("".join(sorted({start[0] for start in self._lengths})))
        self._start = re.compile(rf"[{firsts}](?<![a-z\d][a-z\d])") if firsts else None

    def number(self, written: str) -> SensitiveValue | None:
        """The known value that these digits spell."""
        return self._numbers.get(_number_key(written)) if self._numbers else None

    def same_as(self, finding: SensitiveValue) -> SensitiveValue:
        """The sighting that stands for this value throughout the turn."""
        known = (
            self._birth(finding.identity) if finding.kind == "birth" else self.values.get(finding.identity)
        )
        return known or finding

    def locate(self, text: str, found: Sequence[SensitiveValue] | None = None) -> list[SensitiveValue]:
        """All that is personal in the text: what was `found` in the text itself, and the known values."""
        found = search(text, Field()) if found is None else found
        located = []
        for finding in found:
            known = self.same_as(finding)
            if known.certainty != Certainty.PUBLISHED:  # one kind for one value, so that it has one token
                located.append(known._replace(start=finding.start, end=finding.end, part=finding.part))
        if len(text) < 2 or not (self._numbers or self._start or self._has_births):
            return located
        text = plain(text)
        lower = text.lower()
        again = [*self._in_digits(text), *self._in_dates(lower), *self._in_words(text, lower)]
        return _around(located, apart(again)) if again else located

    def _birth(self, day: str) -> SensitiveValue | None:
        """03/09/1985 may be read either way round, so two readings that are both known count as one."""
        if day not in self.values:
            return None
        return self.values.get(min(day, f"{day[:5]}{day[8:]}-{day[5:7]}"), self.values[day])

    def _index(self, value: SensitiveValue) -> None:
        spelling = value.identity.lower()
        if value.kind == "birth":
            self._has_births = True
        elif value.kind == "name":
            self._spell(spelling, value)
            if len(spelling) == 3 and _is_hangul(spelling):
                self._spell(spelling[1:], value)  # 민수 님
        elif value.kind == "address":
            if not spelling.endswith(("층", "동")):
                self._spell(spelling, value)
                self._spell(spelling.replace(" ", ""), value)
        elif value.kind == "secret":
            if may_be_password(value.identity):
                self._spell(plain(value.identity).lower(), value)
        elif value.kind != "email":
            self._spell(spelling, value)
        if value.kind not in ("birth", "name", "address", "email") and (
            value.kind != "secret" or spelling.isdigit()
        ):
            key = _number_key(spelling)
            if len(key) >= _FEWEST_DIGITS:
                self._numbers.setdefault(key, value)

    def _spell(self, spelling: str, value: SensitiveValue) -> None:
        if len(spelling) >= 2:
            self._spellings.setdefault(spelling[:_INDEXED], value)
            self._lengths.setdefault(spelling[:2], set()).add(min(len(spelling), _INDEXED))

    def _in_digits(self, text: str) -> Iterator[SensitiveValue]:
        """Whole groups of digits that spell a known number, whatever stands between them."""
        for run in _RUN.finditer(text) if self._numbers else ():
            groups = [(each.span(), each[0].replace(",", "")) for each in _GROUP.finditer(text, *run.span())]
            for first, ((start, _), _) in enumerate(groups):
                digits = ""
                for (_, end), more in groups[first : first + _MOST_DIGITS]:
                    digits += more
                    if len(digits) > _MOST_DIGITS:
                        break
                    if len(digits) >= _FEWEST_DIGITS and (value := self._numbers.get(_number_key(digits))):
                        yield value._replace(start=start, end=end)
                        break

    def _in_dates(self, lower: str) -> Iterator[SensitiveValue]:
        for date in DATE.finditer(lower) if self._has_births else ():
            for day in days_meant(date):
                if (value := self._birth(day)) and value.certainty != Certainty.PUBLISHED:
                    yield value._replace(start=date.start(), end=date.end())

    def _in_words(self, text: str, lower: str) -> Iterator[SensitiveValue]:
        words: list[SensitiveValue] = []
        floor = 0
        for first in self._start.finditer(lower) if self._start else ():
            start = first.start()
            if start < floor or not (lengths := self._lengths.get(lower[start : start + 2])):
                continue
            for length in sorted(lengths, reverse=True):
                value = (
                    self._spellings.get(lower[start : start + length])
                    if start + length <= len(text)
                    else None
                )
                if value and (found := _standing_at(text, start, start + length, value)):
                    floor = found.end
                    if found.kind == "name" and not _is_hangul(found.identity):
                        words.append(found)
                    else:
                        yield found
                    break
        yield from _used_as_names(text, words)


def _standing_at(text: str, start: int, end: int, value: SensitiveValue) -> SensitiveValue | None:
    """The value at text[start:end], unless those signs are part of another word or of a figure."""
    written = text[start:end]
    if end - start == _INDEXED:  # a long key is masked as far as it goes, since it may have been cut short
        whole = plain(value.identity).lower()
        pairs = zip(whole, text[start : start + len(whole)].lower(), strict=False)
        end = start + sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    elif value.kind == "name" and _is_hangul(written):
        if len(written) == 2:  # too short to be known inside another word
            if surname := written == value.identity and _SURNAME_BEFORE.search(
                text, max(0, start - 2), start
            ):
                start = surname.start()
            ending = ENDING if written == value.identity else _TITLE_AFTER
            if _is_hangul(text[start - 1 : start]) or not ending.match(text, end):
                return None
    elif _is_something_else(text, start, end, value):
        return None
    return value._replace(start=start, end=end)


def _is_something_else(text: str, start: int, end: int, value: SensitiveValue) -> bool:
    written = text[start:end]
    if _ALPHANUMERIC.match(text, end) and _ALPHANUMERIC.match(written[-1]):
        return not (value.kind == "name" and text[end].isdigit())  # mia_li3668
    if written.isdigit():
        return is_amount(text, start, end) or bool(_IN_A_FIGURE.match(text, start))
    if value.kind == "secret":
        return written.isalpha() and written != value.identity
    return value.kind == "address" and bool(re.match(r"-\d", text[end : end + 2]))


def _used_as_names(text: str, words: list[SensitiveValue]) -> Iterator[SensitiveValue]:
    """Two words of a name together are the name. One alone must not be part of "Morgan Stanley"."""
    joined = [bool(_BETWEEN_NAMES.fullmatch(text, a.end, b.start)) for a, b in pairwise(words)]
    for word, after_one, before_one in zip(words, [False, *joined], [*joined, False], strict=False):
        written, before = text[word.start : word.end], text[max(0, word.start - 30) : word.start]
        if (
            after_one
            or before_one
            or _ADDRESSED.search(before)
            or (written == text and not written.isupper())
        ):
            yield word
        elif written[0].isupper() and not written.isupper() and word.identity not in ALSO_WORDS:
            beside = (_WORD_BEFORE.search(before), _WORD_AFTER.match(text, word.end))
            if all(each is None or each[1].lower() in NOT_NAMES for each in beside):
                yield word


def _around(found: list[SensitiveValue], again: list[SensitiveValue]) -> list[SensitiveValue]:
    """Both lists as one. Where two overlap, the later keeps the part that the earlier does not cover."""
    kept: list[SensitiveValue] = []
    for each in sorted([*found, *again], key=lambda each: (each.start, -each.end)):
        if not kept or each.start >= kept[-1].end:
            kept.append(each)
        elif each.end > kept[-1].end:
            kept.append(each._replace(start=kept[-1].end))
    return kept


@lru_cache(maxsize=8192)  # each turn of a conversation indexes the numbers of all before it
def _number_key(written: str) -> str:
    """Read as a figure, a number loses its leading zeros, and scaled by a unit it gains some at its end."""
    digits = identity(written).lstrip("0")
    return core if len(core := digits.rstrip("0")) >= 11 else digits


def _is_hangul(text: str) -> bool:
    return "가" <= text[:1] <= "힣"
