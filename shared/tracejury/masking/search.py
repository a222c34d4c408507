"""Finds personal data in one text."""

import re
from collections.abc import Iterable, Sequence

from tracejury.masking.addresses import address_field, addresses
from tracejury.masking.births import birth_field, births
from tracejury.masking.columns import cells
from tracejury.masking.credentials import code_field, codes, credentials, fills_secret_field
from tracejury.masking.documents import document_field, documents
from tracejury.masking.emails import emails
from tracejury.masking.fields import Field, field_named, names_software
from tracejury.masking.korean_names import korean_name_field, korean_names
from tracejury.masking.names import name_field, names
from tracejury.masking.numbers import ibans, labelled_phones, mobiles, numbers, whole_field
from tracejury.masking.sensitive import HIDDEN, Certainty, SensitiveValue, apart, plain, replace

_SHORTEST = 4
# Most texts in a tool's reply: a short or decimal figure, a date or time, or one plain word.
_HARMLESS = re.compile(
    r"[-+]?\d{1,6}|[-+]?\d+\.\d+|20\d\d-\d\d-\d\d(?:[T ]\d\d:[\d:.+Z]{2,20})?|[A-Za-z]{1,19}"
)
_DIGIT = re.compile(r"\d")
_SIGN = re.compile(r"[@:=_-]|[A-Za-z]{20}|[Pp]ass|PASS|비밀번호|비번|패스워드")
_WORDS = re.compile(r"[^\W\d](?:\W|$)")
_BY_OWNER = {"person": Certainty.SURE, "public": Certainty.PUBLISHED}


class _Recent:
    """The findings in recent texts, since one answer or prompt is masked many times. It keeps no text."""

    def __init__(self, room: int) -> None:
        self._room = self._left = room
        self._found: dict[object, Sequence[SensitiveValue]] = {}

    def search(self, text: str, field: Field) -> Sequence[SensitiveValue]:
        key = (hash(text), len(text), field.cue, field.holds)
        if (found := self._found.get(key)) is None:
            found = _search(text, field) or ()
            self._left -= 1 + len(found)
            if self._left < 0:
                self._found, self._left = {}, self._room
            else:
                self._found[key] = found
        return found


_recent = _Recent(room=50_000)


def find(text: str, field: str = "") -> list[SensitiveValue]:
    """The personal data in a text, in order and without overlaps. `field` names the field that holds it."""
    return [each for each in search(text, field_named(field)) if each.certainty != Certainty.PUBLISHED]


def search(text: str, field: Field) -> Sequence[SensitiveValue]:
    """As `find`, with published names and addresses too. The record's owner settles what is only likely."""
    if not field.holds and (len(text) < _SHORTEST or (not field.cue and _HARMLESS.fullmatch(text))):
        return ()
    if field.holds in ("name", "party", "title") and names_software(field, text):
        field = field._replace(holds=None)
    found = _recent.search(text, field)
    if not found:
        return found
    if field.holds == "postcode" and field.owner != "person":
        return [each for each in found if not each.part]
    if certainty := _BY_OWNER.get(field.owner or ""):
        return [each if each.certainty else each._replace(certainty=certainty) for each in found]
    return found


def _search(text: str, field: Field) -> list[SensitiveValue]:
    if field.holds == "secret" and fills_secret_field(field.name, text):
        return [SensitiveValue(0, len(text), "secret", text)]
    text = plain(text)
    has_digit = bool(_DIGIT.search(text))
    found: list[SensitiveValue] = []
    if has_digit or _SIGN.search(text):
        for finder in (credentials, emails, ibans):
            if fresh := apart(finder(text)):
                found += fresh
                text = _hidden(text, fresh)
    lower = text.lower() if _WORDS.search(text) or not text.isascii() else ""
    if has_digit:
        digits = [*numbers(text, field.cue), *mobiles(text)]
        starts = {each.start for each in digits}
        found += digits + [each for each in labelled_phones(lower) if each.start not in starts]
        found += [*documents(text, lower, field.cue), *births(lower), *codes(lower)]
    for start, cell, column in cells(text):
        found += [each.moved(start) for each in search(cell, column)]
    found = apart(found or whole_field(text, field.cue))
    found += _by_field(text, field)
    if lower:
        found += [*(addresses(text, lower) if has_digit else ()), *names(text, lower), *korean_names(text)]
    return apart(found)


def _by_field(text: str, field: Field) -> Iterable[SensitiveValue]:
    match field.holds:
        case "name" | "party" | "title":
            return korean_name_field(text, field.holds) or name_field(text, field.holds)
        case "home" | "street" | "address" | "postcode":
            return address_field(text, field.holds)
        case "passport" | "licence":
            return document_field(text, field.holds)
        case "birth":
            return birth_field(text)
        case "code":
            return code_field(text)
    return ()


def _hidden(text: str, findings: Iterable[SensitiveValue]) -> str:
    return replace(text, findings, lambda finding: HIDDEN * (finding.end - finding.start))
