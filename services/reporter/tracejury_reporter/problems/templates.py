"""What is left of an error without the parts that differ from one answer to the next."""

import re
import unicodedata
from collections.abc import Iterable

from tracejury.masking import TOKEN

BLANK = "…"
_READ, _KEPT = 1_000, 240  # characters
_QUOTES = r"""'[^']*'|"[^"]*"|`[^`]*`|“[^”]*”|‘[^’]*’"""
# Quotes mostly hold a value. These hold the error itself: ValueError('it is closed'), "message": "too long".
_QUOTED_ERROR = re.compile(
    r"""["']?\b(\w*(?:error|exception|message|msg|detail|reason|description|code|type))["']?"""
    rf"\s*([(:=])\s*({_QUOTES})",
    re.I,
)
_QUOTED = re.compile(rf"(?<![A-Za-z0-9])(?:{_QUOTES})")
_DAY_OR_MONTH = (
    r"(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?"
    r"|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|(?:Nov|Dec)(?:ember)?"
)
_WHOSE = r"symbol|ticker|currency|stock|company|customer|client|user|account|city|product"
_NAME = r"[A-Z][A-Za-z.&'-]*(?:(?:,| van| von| der?| of)* [A-Z][A-Za-z.&'-]*)*(?![A-Za-z_])"
# A value that has no digit to give it away. What a pattern's group holds stays.
_VALUES = [
    re.compile(each)
    for each in (
        r"(?i)()\b[a-z][a-z0-9+]*://\S+",
        r"""(?i)((?:\b|_)(?:(?:request|trace|correlation|session)[ -]?)?(?:id|ref)["']?\s*[:=]\s*)[\w-]+""",
        r"()(?<![^\s(=\[])(?:[A-Z]:\\|~?/)[\w.~-]+(?:[/\\][\w.~%?=&…-]*)+",  # a path
        # a host
        r"()(?<![\w.-])[a-z][a-z\d-]*(?:(?:\.[a-z\d-]+){2,}(?![\w.])|(?:\.[a-z\d-]+)*(?=:\d{2,5}\b))",
        r"()\b[a-z]{2,5}_(?=[a-z]*[A-Z])[A-Za-z]{10,}\b",  # req_AbCdEfGhJk
        rf"()\b(?:(?:{_DAY_OR_MONTH})\.?,? )+(?=\d)",
        rf"(\b(?:{_WHOSE})s?:? \[?)(?!Not?\b){_NAME}",
        rf"(\b(?:{_WHOSE.title()}):? )(?!Not?\b){_NAME}(?= [a-z])",  # but not Account Locked
    )
]
# A 404 and a 503 have different cures, so a status or an error's own code stays.
_STATUS = (
    r"\b(?:http(?:/[\d.]+| error)?|status(?:[ _]code)?|returned|responded with)\W{0,3}[45]\d\d\b"
    r"|\b[45]\d\d(?= ?(?:(?:server |client )?error|오류|에러))|^[45]\d\d(?= (?-i:[A-Z]))"
)
_CODE = (
    r"(?:\berr(?:or)?[ _]?code|\berrno|(?:오류|에러|응답|상태) ?코드)\W{0,4}[a-z]{0,5}-?\d{1,5}(?![a-z\d-])"
)
_WITH_A_DIGIT = re.compile(
    rf"((?i:{_STATUS}|{_CODE}))|#?[A-Za-z_-]*\d(?:[A-Za-z\d_-]|[.,:/](?=\d))*(?:\.[A-Z]{{1,2}}\b)?"
)
_ONLY_A_CODE = re.compile(r"(?:error\W*)?\W*[a-z]{0,5}[-_]?\d{1,5}\W*", re.I)
_BLANKS = re.compile(rf"{BLANK}(?:(?:[\s,./:-]|van|von|der?)*{BLANK})+")
# What goes with a value, and changes with it.
_RETRIES = re.compile(
    rf"(?:attempt|retry|재시도):? {BLANK}(?: of {BLANK}|[회번])?|after {BLANK} (?:retries|attempts?|tries)"
)
_UNIT = re.compile(
    rf"(?:오[전후] )?{BLANK}(?:\W?(?:(?:(?:milli)?sec(?:ond)?|min(?:ute)?|hour|day|byte)s?|m?s|[kmg]b|[ap]m"
    r"|gmt|utc|kst)\b|(?:밀리초|시간|[년월일시분초회건개원]))*(?:\W?(?:[은는이가을를와과]|으?로)(?![가-힣]))?"
)


def template(text: str, arguments: Iterable[str] = ()) -> str:
    """Takes out ids, numbers, addresses, names and whatever repeats one of the call's `arguments`."""
    text = TOKEN.sub(BLANK, unicodedata.normalize("NFC", text[:_READ])).strip()
    if _ONLY_A_CODE.fullmatch(text):
        return text
    text = _QUOTED_ERROR.sub(_unquoted, text)
    if any(map(str.isalpha, unquoted := _QUOTED.sub(BLANK, text))):  # else the quotes hold the whole error
        text = unquoted
    for pattern in _VALUES:
        text = pattern.sub(rf"\1{BLANK}", text)
    for value in sorted(arguments, key=len, reverse=True):
        if len(value) > 1 and not value.isdigit() and value.casefold() in text.casefold():
            # A Korean particle follows its word with no space.
            text = re.sub(rf"(?<!\w){re.escape(value)}(?![a-z\d])", BLANK, text, flags=re.I)
    text = _WITH_A_DIGIT.sub(lambda found: found[1] or BLANK, text)
    return " ".join(_BLANKS.sub(BLANK, text).split())[:_KEPT]


def _unquoted(found: re.Match[str]) -> str:
    name, sign, words = found[1], found[2], found[3][1:-1]
    if name.lower().endswith(("code", "type")):  # a ticker's or a country's code is a value
        is_error = name.lower() in ("code", "type") or name.lower().startswith("err")
    else:
        is_error = " " in words or not name.endswith(("Error", "Exception"))  # not KeyError('AAPL')
    return f"{name}{'(' if sign == '(' else ': '}{words}" if is_error else found[0]


def gist(text: str) -> str:
    """Templates with one gist are one error, whatever their case, spacing, signs, units or particles."""
    bare = _UNIT.sub(" ", _RETRIES.sub(" ", text.casefold()))
    return "".join(re.findall(r"[^\W_]+", bare))
