"""Finds the ids among a tool call's arguments: values that name a record, and that no model can know."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tracejury.scorers.envelopes import decoded
from tracejury.turn import Step

# All of these are read against the words of an argument's or a tool's name.
_SAYS_ID = re.compile(r"\b(?:id|uuid|guid|uid|pid|identifier|sku|pnr|iban|cano)s?$|아이디$")
_SAYS_NUMBER = re.compile(r"\b(?:no|num|nbr|number|code|ref|reference|key)s?$|(?:번호|코드)$")
# Records that belong to one business or person. Any value that stands for one must have been given.
_PRIVATE = (
    r"\b(?:user|customer|client|member|employee|patient|student|passenger|account|acct|acnt|card|order"
    r"|payment(?: method)?|reservation|booking|confirmation|ticket|case|claim|policy|contract|invoice|receipt"
    r"|transaction|transfer|loan|subscription|shipment|tracking|flight|serial|coupon|voucher|appointment)s?"
    r"|고객|회원|사용자|계좌|카드|결제|주문|예약|접수|계약|거래|운송장|송장"
)
_IS_PRIVATE = re.compile(rf"(?:{_PRIVATE})(?: details?| info| status)?(?: by)?(?: id)?$")
_RUN_TOGETHER = re.compile(rf"({_PRIVATE}|\b(?:item|product|doc|file))(id|no|번호|코드|아이디)\b")
# Things with published codes, which a model may know or the tool's description may list.
_PUBLIC = re.compile(
    r"\b(?:ticker|symbol|stock|share|isin|cusip|cik|corp|index|market|exchange|coin|chain|currency|series"
    r"|indicator|country|region|state|city|area|zone|timezone|airport|airline|station|lang|language|locale"
    r"|model|voice|category|genre|type|status|league|team|season|movie|imdb|tmdb|paper|arxiv|doi|pubmed|nct"
    r"|security|securities|bond|etf|figi|sedol|lei|cve|gene|taxon|wikidata)s?\b|종목|지수|국가|지역|분류"
)
_HOLDS_SECURITY = re.compile(r"\b(?:instrument|asset|fund|product)s?\b|상품|펀드")
# Ids that the caller is meant to make up.
_MADE_UP = re.compile(
    r"\b(?:idempotency|correlation|trace|call|nonce|client (?:order|request))\b|^request id"
)
_CREATES = re.compile(
    r"\b(?:create|new|add|init|start|register|insert|upsert|generate|write|save)\b|생성|등록"
)
_STANDS_IN = re.compile(
    r"me|self|my|current\w*|default|primary|main|all|any|latest|none|null|n/?a|-?[01]", re.I
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_SECURITY = re.compile(r"[A-Z]{2}[A-Z0-9]{9}\d|BBG[A-Z0-9]{9}")  # an ISIN or a FIGI
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d.*)?")
_OPAQUE = re.compile(r"\d{3}|\d[A-Za-z]+\d|[A-Z]\d+[A-Z]|^\d[A-Z]{4}|^[A-Z]{4,}\d\d?$")  # not "slide_2"
_TOKEN = re.compile(r"[!-~]{2,200}")
_SPACED = re.compile(r"[A-Z\d]+(?: [A-Z\d]+)+")  # an account number in groups, or YOUR ORDER ID
_ISSUE_KEY = re.compile(r"[A-Z]{2,10}-\d+")
_DEEPEST = 8


class Identifier(NamedTuple):
    argument: str
    value: str
    is_new: bool  # the call gives this id to something that it creates


def identifiers(call: Step) -> Iterator[Identifier]:
    """Free text is not searched: an id is a whole argument, or an item of a list."""
    arguments = decoded(call.content)
    inner = arguments.get("tool_name", "") if isinstance(arguments, dict) else ""  # a gateway's real tool
    tool = _words(f"{call.name} {inner}")
    for parent, name, value in _leaves(arguments):
        words = _words(name)
        subject = _SAYS_NUMBER.sub("", _SAYS_ID.sub("", words)).strip()
        # A bare "id" belongs to the record that holds it, or to what the tool works on.
        about = subject or _words(parent) or tool
        is_new = bool(_CREATES.search(tool)) and (tool.endswith(subject) if subject else not parent)
        if not _MADE_UP.search(words):
            parts = (part.strip() for part in value.split(","))
            yield from (Identifier(name, part, is_new) for part in parts if _is_id(words, about, part))


def _is_id(name: str, about: str, value: str) -> bool:
    if _SPACED.fullmatch(value):
        value = value.replace(" ", "")
    if not _TOKEN.fullmatch(value) or _STANDS_IN.fullmatch(value) or _DATE.fullmatch(value):
        return False
    if _UUID.fullmatch(value) or _EMAIL.fullmatch(value):
        return True
    says_id, private = _SAYS_ID.search(name), _IS_PRIVATE.search(about)
    if private and (says_id or _SAYS_NUMBER.search(name)):
        return True
    if about == "issue" and _ISSUE_KEY.fullmatch(value):
        return True
    if _PUBLIC.search(about) or (_SECURITY.fullmatch(value) and _HOLDS_SECURITY.search(about)):
        return False
    return bool((says_id or private) and _OPAQUE.search(value))


def _leaves(value: Any, parent: str = "", name: str = "", depth: int = 0) -> Iterator[tuple[str, str, str]]:
    value = decoded(value)
    if depth > _DEEPEST or isinstance(value, bool):
        return
    if isinstance(value, dict):
        holder = "" if name in ("params", "arguments", "args", "kwargs", "input") else name
        for key, item in value.items():
            yield from _leaves(item, holder, str(key), depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item, parent, name, depth + 1)
    elif isinstance(value, str | int):
        yield parent, name, str(value)


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z가-힣])(?=[A-Z])|[\W_]+", " ", name).strip().lower()
    return _RUN_TOGETHER.sub(r"\1 \2", spaced)
