"""How each kind of number is written, and its check digit where it has one."""

import re

from tracejury.masking.cues import Cue
from tracejury.masking.sensitive import DataKind

_GAP = r"(?: - |[ .-])"
_AREA = r"(?:1[016789]|2|3[1-3]|4[1-4]|5[1-5]|6[1-4]|70|80|50\d?)"
_KOREAN_PHONE = (
    rf"(?:\(0{_AREA}\) ?|0{_AREA}(?:\) ?|{_GAP})|82[ -]0?{_AREA}[ -])\d{{3,4}}{_GAP}?\d{{4}}"
    r"|010\d{4}[ -]\d{4}"
)
_US_PHONE = r"(?:1[ .-])?(?:\(\d{3}\)[ -]?\d{3}[ .-]?|\d{3}[.-]\d{3}[.-]|\d{3} \d{3}-)\d{4}"
# Korean and North American numbers have a known length, so a figure after them is not swallowed.
_INTERNATIONAL = (
    rf"(?:\+82|\(\+82\)){_GAP}?(?:\(0\) ?|0)?\(?{_AREA}\)?{_GAP}?\d{{3,4}}{_GAP}?\d{{4}}"
    r"|\+1[ .-]?\(?\d{3}\)?[ .-]?\d{3}[ .-]?\d{4}"
    r"|(?:\+(?:7|[2-9]\d\d?)|\(\+[2-9]\d{0,2}\))(?:[ .-]?\(\d{1,4}\))?(?:[ .-]?\d){6,11}"
)
_CARD = r"\d{4}(?:(?: - |[ -])\d{4}){3}(?:-\d{3})?|\d{4}[ -]\d{6}[ -]\d{4,5}|\d{4}(?:\.\d{4}){3}"
_BIRTH = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_RESIDENT = rf"{_BIRTH}(?: ?- ?| )[1-8]\d{{6}}"

# One number inside a run of digits and spaces: a shape that may hold spaces, or else a stretch without any.
PIECE = re.compile(
    rf"(?<!\d)(?:(?:{_INTERNATIONAL}|{_CARD}|{_RESIDENT}|{_KOREAN_PHONE}|{_US_PHONE})(?!-?\d)"
    r"|(?=[\d.-]{8})\d+(?:[.-]\d+)*)"
)
_SHAPE = re.compile(
    rf"(?P<international>{_INTERNATIONAL})|(?P<card>{_CARD})|(?P<resident>{_RESIDENT})"
    rf"|(?P<korean>{_KOREAN_PHONE}|010\d{{8}})|(?P<us>{_US_PHONE}|[2-9]\d\d [2-9]\d\d \d{{4}})"
    rf"|(?P<bare_mobile>01[16789]\d{{7,8}}|8210\d{{8}})|(?P<bare_resident>{_BIRTH}[1-8]\d{{6}})"
    r"|(?P<ssn>\d{3}-\d\d-\d{4})"
)
_ISSUER = re.compile(r"3[47]\d{13}|3[068]\d{12}|(?:4\d|5[1-5]|2[2-7]|35|6[025]|9[04])\d{14}")
_DATE = re.compile(r"(?:19|20)\d\d-?(?:0[1-9]|1[0-2])-?(?:0[1-9]|[12]\d|3[01])(?!\d)")

# The lengths of the hyphenated groups in Korean banks' and brokerages' numbers. Layouts that order numbers
# share, such as 8-2 and 4-4-4, are left to the words around them.
_ACCOUNT_LAYOUTS = frozenset(
    {
        (6, 2, 6),
        (3, 2, 4, 3),
        (3, 3, 6),
        (3, 2, 6),
        (4, 3, 6),
        (3, 6, 5),
        (3, 4, 4, 2),
        (4, 2, 7),
        (3, 6, 2, 3),
    }
    | {(3, 2, 6, 1), (3, 4, 6), (4, 2, 6), (4, 4, 4, 1), (3, 6, 3), (3, 2, 7), (3, 5, 3)}
)
LENGTHS: dict[DataKind, range] = {
    "phone": range(8, 16),
    "card": range(13, 20),
    "account": range(8, 21),
    "resident": range(9, 14),
}
_NOT_DIGIT = re.compile(r"\D")
_KOREA = re.compile(r"^(?:\(?\+82\)?\D*0?|82[ -]0?(?=\d{1,3}[ -]))")
_MOBILE_WITHOUT_ZERO = re.compile(r"^(?:82)?(?=10\d{8}$)")  # as a number field stores it
_NORTH_AMERICA = re.compile(r"^1(?=[2-9]\d{9}$)")
_DASHED_DATE = re.compile(r" 20\d\d-[01]\d-[0-3]\d")
_YEAR_FIRST = re.compile(r"(?:19|20)\d\d-")


def identity(written: str) -> str:
    """The digits, with +82 10… read as 010… and +1 415… as 415…."""
    digits = _NOT_DIGIT.sub("", _KOREA.sub("0", written.replace("(0)", "")))
    return _NORTH_AMERICA.sub("", _MOBILE_WITHOUT_ZERO.sub("0", digits))


def kind_by_shape(written: str, cue: Cue | None) -> DataKind | None:
    shape = match.lastgroup if (match := _SHAPE.fullmatch(written)) else None
    digits = _NOT_DIGIT.sub("", written)
    if shape == "international" and not _DASHED_DATE.search(written):
        signed_amount = written[1:].isdigit() and (
            cue == "other" or len(digits) < 11 or digits.endswith("00000")
        )
        return "phone" if cue == "phone" or (len(digits) >= 9 and not signed_amount) else None
    if shape == "korean":
        return "phone"
    if shape == "resident":
        # Company registration numbers are written alike, and a row of figures can be.
        return "resident" if _is_resident_number(digits) or ("-" in written and cue != "other") else None
    if cue == "account" or (cue == "other" and (written.isdigit() or shape != "card")):
        return None
    if shape == "card":
        row_of_figures = all(group.endswith("0") for group in written.split(" "))
        hyphenated = "-" in written and cue != "other" and not _YEAR_FIRST.match(written)
        return "card" if hyphenated or (is_card(digits) and not (" " in written and row_of_figures)) else None
    if shape in ("us", "bare_mobile"):
        return "phone"
    if shape == "ssn" or (shape == "bare_resident" and digits[0] != "1" and _is_resident_number(digits)):
        return "resident"  # bare and starting with 1, it is far more often a time in milliseconds
    if written.isdigit():
        return "card" if is_card(digits) else None
    return "account" if _is_laid_out_as_account(written, "-") and not _YEAR_FIRST.match(written) else None


def kind_by_cue(written: str, cue: Cue | None, certain: bool) -> DataKind | None:
    """Digits that could be anything. A field's name is `certain`; a word nearby may mean something else."""
    if cue is None or cue == "other" or cue == "amount":
        return None
    digits = _NOT_DIGIT.sub("", written)
    amount_like = written.isdigit() and written[0] != "0"
    if cue == "handset":
        return None if amount_like else kind_by_cue(written, "phone", certain)
    if (
        amount_like
        and not (certain and cue == "account")
        and (written.endswith("0000") or (cue == "phone" and len(digits) < 10))
    ):
        return None
    if not certain:
        dated = _DATE.fullmatch(written) or (_DATE.match(written) and cue != "account")
        if dated or (cue != "phone" and "." in written):
            return None
        if cue == "bank" and " " in written and not _is_laid_out_as_account(written, " "):
            return None
        if len(digits) < {"bank": 10, "phone": 9}.get(cue, 0):
            return None
    kind = "account" if cue == "bank" else cue
    return kind if len(digits) in LENGTHS[kind] else None


def _is_laid_out_as_account(written: str, separator: str) -> bool:
    groups = written.split(separator)
    return all(map(str.isdigit, groups)) and tuple(map(len, groups)) in _ACCOUNT_LAYOUTS


def is_card(digits: str) -> bool:
    """A known issuer's prefix and length, and Luhn's check (ISO/IEC 7812)."""
    if not _ISSUER.fullmatch(digits):
        return False
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _is_resident_number(digits: str) -> bool:
    """Numbers issued since October 2020 have no check digit, so failing this proves nothing."""
    total = sum(int(digit) * int(weight) for digit, weight in zip(digits, "234567892345", strict=False))
    return (11 - total % 11) % 10 == int(digits[-1])
