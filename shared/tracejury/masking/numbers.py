"""Phone, card, account and resident numbers, told from the amounts, dates and ids that look like them."""

import re
from collections.abc import Iterator

from tracejury.masking.cues import Cue, cue_at
from tracejury.masking.sensitive import HIDDEN, SEPARATOR, SensitiveValue
from tracejury.masking.shapes import PIECE, identity, kind_by_cue, kind_by_shape

_RUN = re.compile(r"[+(0-9][0-9 .()+-]{7,}")
_NEVER = re.compile(r"\(?\+?(?:\d+\.\d+|(?:19|20)\d\d([-.])\d\d?\1\d\d?)[ .()+-]*")  # a decimal or a date
_UNIT = re.compile(
    r"%| ?(?:원|달러|천|만|억|조|주|건|개|명|엔|포인트)(?=[^가-힣]|$|[을를이가은는의에으로과와도입였씩원])"
    r"| ?(?:won|krw|usd|eur|dollars|shares|points|miles|ms)\b",
    re.IGNORECASE,
)
_SPACED = re.compile(
    rf"\(?\d{{1,6}}+\)?(?:(?: - |[ -])\d{{2,8}}+(?!{_UNIT.pattern}|[.,]\d)){{1,4}}", re.IGNORECASE
)
_FIGURES = re.compile(r"\+?[1-9][\d ]*")  # an amount has no hyphens and no leading zero
_CURRENCY = re.compile(r"(?:[$₩€£¥]|KRW|USD) ?$")
_GLUED_BEFORE = re.compile(r"(?:[A-Za-z0-9]_?|[A-Za-z0-9]-|\d\.)$")
_GLUED_AFTER = re.compile(r"(?!x\d{1,5}\b|ext)(?:[A-Za-z0-9]|[_-][A-Za-z0-9]*\d)")
_LABEL = re.compile(r"(?<![A-Za-z0-9])(?:tel|phone|mobile|fax|hp|acct|account|card|no)[_-]?$", re.IGNORECASE)
_IN_PATH = re.compile(r"://[^\s\"'<>)]*[/=]$")
_LIST = re.compile(r"[\"']?(?:, |/| and| or| 및| 또는|[와과]| ) ?[\"']?")
_MOBILE = re.compile(
    rf"010(?<![\dA-Za-z{HIDDEN}]010)(?:-\d{{4}}-\d{{4}}|(?<!\d\.010)\d{{8}})(?![\dA-Za-z{HIDDEN}])"
)
_ANY_PHONE = r"(?:\+\d{1,3} ?)?(?:\(\d{1,4}\) ?)?\d{1,10}(?:[ .-]\d{2,8}){0,5}"
_LABELLED_PHONE = re.compile(
    r"(?:(?:(?P<sure>phone|tel|fax|desk|전화|연락처)|mobile|cell|휴대폰)(?: ?(?:number"
    rf"|no\.?|번호))?(?:{SEPARATOR}| is |[은는] )"
    rf"|(?P<call>call|reach|text) (?:me|us|him|her) (?:on|at) )(?P<number>{_ANY_PHONE})(?![\d,]\d|\d)"
)
_KIND_OF_LINE = re.compile(r"\d(?:-| ?\()(?:mobile|cell|home|work|office|fax)\b")  # 020 7946 0958 (home)
_PHONE_AT_END = re.compile(rf"(?<![\w.-])(?P<number>{_ANY_PHONE})$")
_FIELD_VALUE = re.compile(r"(?:[A-Za-z]{1,5}-?)?\d(?:[ -]?[\dA-Z]){5,23}")
_IBAN = re.compile(r"[A-Z][A-Z]\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?")


def numbers(text: str, field: Cue | None) -> Iterator[SensitiveValue]:
    """`field` is what the field holding the text is named as."""
    last: SensitiveValue | None = None
    for run in _RUN.finditer(text):
        if _NEVER.fullmatch(run[0]):
            continue
        earlier = last
        for piece in PIECE.finditer(text, *run.span()):
            if found := _identify(text, piece, field, last):
                yield (last := found)
        spaced = _SPACED.match(text, run.start()) if last is earlier else None
        if spaced and " " in spaced[0] and (found := _identify(text, spaced, field, last)):
            yield (last := found)


def _identify(
    text: str, match: re.Match[str], field: Cue | None, last: SensitiveValue | None
) -> SensitiveValue | None:
    written, (start, end) = match[0], match.span()
    if _NEVER.fullmatch(written) or _is_part_of_something(text, start, end):
        return None
    cue = cue_at(text, start, end) or (field if start <= 1 else None)
    if cue == "amount":
        cue = "other" if _FIGURES.fullmatch(written) else None
    if (
        last
        and last.kind in ("phone", "card", "account", "resident")
        and _LIST.fullmatch(text, last.end, start)
    ):
        # "accounts A, B": the word names the whole list, but not an amount that follows the number.
        cue = last.kind if end - start == last.end - last.start else cue
    if written.isdigit() and cue in (None, "bank") and _IN_PATH.search(text, max(0, start - 200), start):
        cue = "other"
    kind = kind_by_shape(written, cue) or kind_by_cue(written, cue, cue == field)
    return SensitiveValue(start, end, kind, identity(written)) if kind else None


def mobiles(text: str) -> Iterator[SensitiveValue]:
    """A Korean mobile number is unmistakable, even joined to a name or to a list's numbering."""
    for match in _MOBILE.finditer(text):
        yield SensitiveValue(*match.span(), "phone", identity(match[0]))


def labelled_phones(lower: str) -> Iterator[SensitiveValue]:
    """Straight after "Phone:" or "call me on", seven digits are enough, in any country's grouping."""
    for match in _LABELLED_PHONE.finditer(lower):
        written = match["number"]
        before = lower[max(0, match.start() - 4) : match.start()]
        if before[-1:].isascii() and before[-1:].isalpha() and before != "tele":  # iPhone, hotel
            continue
        if _FIGURES.fullmatch(written) and not (match["sure"] or match["call"] or " " in written):
            continue  # "Mobile" is also a line of revenue
        if written.isdigit() and written.endswith("000"):
            continue
        yield from _as_phone(lower, match)
    for line in _KIND_OF_LINE.finditer(lower):
        number = _PHONE_AT_END.search(lower, max(0, line.start() - 24), line.start() + 1)
        if number and not number[0].isdigit():
            yield from _as_phone(lower, number)


def _as_phone(text: str, match: re.Match[str]) -> Iterator[SensitiveValue]:
    written, span = match["number"], match.span("number")
    if 7 <= len(identity(written)) <= 15 and not _NEVER.fullmatch(written) and not is_amount(text, *span):
        yield SensitiveValue(*span, "phone", identity(written))


def is_amount(text: str, start: int, end: int) -> bool:
    """Whether a unit follows text[start:end], or a currency stands before it."""
    return bool(_UNIT.match(text, end) or _CURRENCY.search(text, max(0, start - 4), start))


def whole_field(text: str, field: Cue | None) -> Iterator[SensitiveValue]:
    """A field named for an account holds one, however short it is or whichever letters lead it."""
    if field not in ("phone", "card", "account", "resident") or not _FIELD_VALUE.fullmatch(text):
        return
    if field == "account" or not text.isdigit():  # "mobile" and "card" also name lines of revenue
        yield SensitiveValue(0, len(text), field, re.sub("[ -]", "", text).upper())


def _is_part_of_something(text: str, start: int, end: int) -> bool:
    """An amount, or the digits inside a longer identifier."""
    before = text[max(0, start - 10) : start]
    if before.endswith(HIDDEN) or text.startswith(HIDDEN, end) or _GLUED_AFTER.match(text, end):
        return True
    if text[start:end].lstrip("+").isdigit() and text[start] != "0" and is_amount(text, start, end):
        return True
    return text[start].isdigit() and bool(_GLUED_BEFORE.search(before)) and not _LABEL.search(before)


def ibans(text: str) -> Iterator[SensitiveValue]:
    for match in _IBAN.finditer(text):
        start, written = match.start(), match[0]
        if start and _GLUED_BEFORE.search(text[start - 1]):
            continue
        # A word in capitals after the number, such as BIC, reads as one more group.
        for candidate in (written, *(written.rsplit(" ", dropped)[0] for dropped in (1, 2, 3))):
            compact = candidate.replace(" ", "")
            if len(compact) >= 15 and _passes_iban_check(compact):
                yield SensitiveValue(start, start + len(candidate), "account", compact)
                break


def _passes_iban_check(iban: str) -> bool:
    return int("".join(str(int(sign, 36)) for sign in iban[4:] + iban[:4])) % 97 == 1
