"""What the words around a number, or the name of its field, say that it is."""

import re
from functools import lru_cache
from typing import Literal

from tracejury.masking.sensitive import HIDDEN

# "bank" is a weak "account": a bank's name, or "account" a few words back, also precedes amounts.
# "amount" and "other" name the number as something else: a sum of money, an order, a time.
# "handset" is a weak "phone": a few words back, "phone" or "dial" may describe a product with a long id.
Cue = Literal["phone", "card", "account", "resident", "bank", "handset", "amount", "other"]

_ENGLISH: dict[Cue, str] = {
    "phone": r"(?:tele|cell)?phones?(?:no|number)?|tel(?:no)?|mobile|cell|fax|hp|mbl|msisdn|whatsapp|sms"
    r"|contacts?|call|reach(?:ed)?|(?:^|(?<=please )|(?<=to )|(?<=can )|(?<=or )|(?<=just ))dial(?= )",
    "card": r"(?:credit)?cards?(?:no|number)?|visa|mastercard|amex|pan|cc",
    "account": r"(?:accounts?|acc?n?t)(?:no|num|number)?|acc|acno|cano|a/c|iban",
    "resident": r"resident|rrn|jumin(?:no)?|ssn|social security",
    "bank": r"bank",
    "other": r"orders?|ord|invoice|tracking|reference|ref|transaction|trace|run|span|request|ticket|serial"
    r"|reservation|booking|confirmation|receipt|isbn|issn|ean|barcode|sku|version|code|ticker"
    r"|items?|products?|model|variant|timestamp|time|date|created|updated|opened|since|seq",
    "amount": r"prices?|amount|amt|balance|total|cap|marketcap|volume|revenue|sales|profit|assets|worth|limit"
    r"|count|shares|equity|cash|income|deposits?|value|valuation|gains?|loss|pnl|fees?|spend",
}
_KOREAN: dict[Cue, str] = {
    "phone": r"전화|연락|휴대폰|핸드폰|폰번호|팩스",
    "card": r"카드",
    "account": r"계좌|통장",
    "resident": r"주민|외국인 ?등록",
    "bank": r"은행|뱅크|증권|농협|수협|신협|금고|우체국|국민|신한|우리|하나",
    "other": r"주문|송장|예약|접수|승인|거래|사업자|법인|코드|일련|일자|날짜|개설일|시각|상품|제품|모델",
    "amount": r"가격|[금잔총]액|잔고|예수금|시총|매출액?|[이손]익|자산|한도|합계"
    r"|수익금?|손실|[원입출자가]금|[수래]량|[주종시고저]가|현재가|대금|순매[수도]",
}
_WORD = re.compile(
    "|".join(rf"(?P<{cue}>(?<![a-z])(?:{_ENGLISH[cue]})(?![a-z])|{_KOREAN[cue]})" for cue in _ENGLISH)
)
_ID = re.compile(r"(?<![a-z])ids?\W{0,6}$")
_CAMEL = re.compile(r"(?<=[a-z])(?<!\bi)(?=[A-Z])")  # but not iPhone
# No word acts across another number, a masked value or the end of a sentence or of a JSON field.
_BARRIER = re.compile(rf"(?s).*(?:\d\d|{HIDDEN}|[a-z가-힣]{{4}}[.?!] |[다요][.?!]\s|[\"'], |\",|[}}\]],)")
_AFTER = re.compile(
    r"\)? ?(?:\(?[가-힣]{0,5}(?P<bank>은행|뱅크)|(?P<account>계좌|통장)|(?P<card>카드)"
    r"|번?으?로 (?P<phone>전화|연락|문자))"
)
# A word that spares a number must name it directly: "order number is 1", not "order for 010…".
_NAMING = re.compile(
    r"(?:\W|_|numbers?|num|now|no|id|are|is|was|of|at|currently|about|krw|usd|번호|현재|[은는이가약총])*+"
)
_CALLING = re.compile(
    r"(?:\W|_|(?:me|us|him|her|them|you|back|at|on|to|is|was|now|no|my|our|the|via|out|directly|anytime)\b"
    r"|[은는이가을를도]|주세요|해|하세요|바랍니다)*+(?:$|(?:num|번호|처|info|detail).*)",
    re.DOTALL,
)
_REACH = 28  # characters between a word and the number that it names

# In a field's name these add nothing to the word before them, or to the enclosing field's name.
_NEUTRAL = re.compile(r"(?:[ _.-]*(?:numbers?|num|nbr|no|id|home|work|list|registration|번호|등록|처|\d))*")


def _words(text: str) -> str:
    return _CAMEL.sub(" ", text).lower()


def cue_at(text: str, start: int, end: int) -> Cue | None:
    """The nearest telling word before text[start:end], else one straight after it."""
    if cue := _last_word(text[max(0, start - 48) : start]):
        return cue
    after = _AFTER.match(text, end)
    return _cue(after) if after else None


def _last_word(before: str) -> Cue | None:
    if barrier := _BARRIER.match(before):
        before = before[barrier.end() :]
    return _nearest(before)


@lru_cache(maxsize=4096)
def _nearest(before: str) -> Cue | None:
    before = _words(before)
    words = [
        word
        for word in _WORD.finditer(before)
        if word.lastgroup not in ("amount", "other") or _NAMING.fullmatch(before, word.end())
    ]
    gap = len(before) - words[-1].end() if words else _REACH + 1
    if gap > 8 and _ID.search(before):
        return "other"
    if gap > _REACH or (words[-1].lastgroup == "bank" and gap > 6):
        return None
    if _cue(words[-1]) == "phone" and not _CALLING.fullmatch(before, words[-1].end()):
        return "handset"
    loose = _cue(words[-1]) == "account" and not _NAMING.fullmatch(before, words[-1].end())
    return "bank" if loose else _cue(words[-1])


@lru_cache(maxsize=4096)
def field_cue(name: str) -> Cue | None:
    """account_no names an account, and account_balance does not."""
    name = _words(name)
    words = list(_WORD.finditer(name))
    is_id = _ID.search(name)
    if words and not (_cue(words[-1]) == "phone" and is_id):  # call_id, contact_id
        last = words[-1]
        if _cue(last) in ("amount", "other") or _NEUTRAL.fullmatch(name, last.end()):
            return _cue(last)
    return "other" if is_id else None


@lru_cache(maxsize=4096)
def field_name(parent: str, key: str) -> str:
    """{"account": {"number": …}} is read as "account number"."""
    if key.lower() == "value":
        return parent
    return f"{parent[-40:]} {key}".strip() if _NEUTRAL.fullmatch(key.lower()) else key


def _cue(match: re.Match[str]) -> Cue:
    return next(cue for cue in _ENGLISH if cue == match.lastgroup)
