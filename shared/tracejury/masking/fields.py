"""What a field holds, and whose record it is part of, read from the names of tools and fields."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from tracejury.masking.credentials import SECRET_FIELD
from tracejury.masking.cues import Cue, field_cue, field_name
from tracejury.masking.given_names import GIVEN_NAMES
from tracejury.masking.vocabulary import CLIENTS, SOFTWARE

Owner = Literal["person", "public"] | None
# A "name" is one whatever it looks like. A "party" may also be a firm, so it must look like a name, and a
# "title" may be anything, so it must be a well-known kind of name. A "home" is surely a person's address.
Holds = Literal[
    "secret",
    "code",
    "name",
    "party",
    "title",
    "home",
    "street",
    "address",
    "postcode",
    "birth",
    "passport",
    "licence",
]

HELP_DESK = re.compile(
    r"\b(?:support|help ?desk|hotline|helpline|(?:customer|client) (?:service|care|cent(?:er|re))"
    r"|call cent(?:er|re)"
    r"|(?:call|contact|reach|e-?mail) us|investor relations|head ?office|headquarters|toll.free)\b"
    r"|고객 ?(?:센터|지원|상담)|콜센터|상담 ?센터|대표 ?(?:전화|번호)|본사|문의처"
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|[_.-]")
_BIOGRAPHY = re.compile(r"\b(?:dob|birth\w*|(?:first|last|full) name)\b|생년월일|성명")
_ON_FILE = re.compile(r"\b(?:dob|(?:first|last) name)\b|생년월일")  # an encyclopedia has birth dates too
_PERSON = re.compile(
    r"\b(?:cust|customer|user|client|member|patient|employee|passenger|subscriber|holder|applicant|guest"
    r"|recipient|travell?er|beneficiar(?:y|ies)|borrower|pax|person|people|crm|kyc|account"
    r"|inbox|mailbox|ssn|rrn)s?\b"
    r"|\b(?:search|find|list|get|lookup) (?:contact|e?mail|order|ticket|reservation)s?$"
    r"|고객|회원|가입자|예금주"
)
_PUBLIC = re.compile(
    r"\b(?:search|web|news|blog|wiki\w*|brows\w+|crawl|scrape|url|place|map|poi|geocod\w+|business(?:es)?"
    r"|company|corp|branch(?:es)?|store|shop|restaurant|hotel|hospital|office|faq|doc|ir"
    r"|atm|locations|station|airport"
    r"|merchant|nearby|direction|disclosure|filing|executive|officer|author)s?\b|검색"
    r"|지점|매장|업체|회사|가맹점"
)
# Fields that only a business's or a public figure's record has. A person's record has "company" too.
_BUSINESS = re.compile(
    r"\b(?:hours|website|homepage|rating|stars|latitude|ticker|ceo|biography|known for"
    r"|(?:place|business|corp) (?:name|id|url))\b|영업시간"
)
_COMPANY = re.compile(
    r"\b(?:website|industry|sector|market cap|ceo|opening hours|founded|business summary)\b"
)
_ABOUT_REVIEWS = re.compile(r"rating|review")  # user_ratings_total describes a shop
_CONTACT = re.compile(
    r"\b(?:e ?mail|phone|mobile|tel|addr(?:ess)?\d?|street\d?|gender|age|passport|line ?1)\b"
    r"|연락처|전화|주소|성별|계좌"
)
_GOODS = re.compile(
    r"\b(?:item|product|sku|isbn|ticker|symbol|stock|price|quantity|qty|shares)s?\b|종목|상품|수량"
)
# A record under one of these is no person, though a person's record may have such a field.
_THING = re.compile(
    rf"{_GOODS.pattern}|\b(?:holding|position|fund|plan|tier|bank|airline|brand|tool|function|model|file"
    r"|city|country)s?\b"
)
_WRAPPER = re.compile(
    r"(?:data|results?|records?|rows?|output\d?|response|body|content|profile|info|contacts?)?"
)

_ROLE = (
    r"(?:cust|customer|client|member|(?:account |card |policy )?holder|cardholder"
    r"|passenger|pax|travell?er|patient"
    r"|guest|employee|applicant|borrower|insured|depositor|spouse|guardian|person)"
)
_PARTY = (
    r"(?:user|owner|recipient|receiver|sender|payee|payer|beneficiary|counterparty|contact|buyer|account|acnt"
    r"|advis[eo]r|manager|driver|emergency contact|(?:ship|bill|sold|deliver) to|attn|next of kin"
    r"|creditor|debtor|remitter|consignee|addressee|purchaser|signatory|guarantor|nominee|dependent|companion)"
)
_HOLDS: dict[Holds, str] = {
    "code": r"(?:pin|otp|cvv2?|cvc|passcode|(?:pin|security|verification) ?(?:code"
    r"|number))|인증 ?번호|핀 ?번호",
    "birth": r"dob|birth(?: ?(?:date|day|dt|ymd))?|date of birth|born|brdt|bday|생년월일|생일|출생일자?",
    "passport": r"passport(?: ?(?:no|num|number|id))?|여권(?: ?번호)?",
    "licence": r"(?<!business )licen[cs]e(?: ?(?:no|num|number|id))?|dl (?:no|number)"
    r"|(?:운전)?면허증?(?: ?번호)?",
    "postcode": r"zip(?: ?code)?|post(?:al)? ?code|우편 ?번호",
    "home": r"(?:home|shipping|billing|delivery|mailing|residential) ?(?:address|addr|street)(?: ?line)? ?\d?"
    r"|residence|자택(?: ?주소)?|집 ?주소|배송지(?: ?주소)?|거주지",
    "street": r"street(?: ?name)?",
    "address": r"(?<!ip )(?<!mail )(?<!mac )(?<!wallet )(?:address(?:es)?|addr"
    r"|street)(?: ?(?:line|detail))? ?\d?"
    r"|(?:상세|도로명|지번)?주소지?",
    "name": rf"(?:first|last|given|family|middle|maiden|sur|fore|embossed|{_ROLE}) ?(?:name|nm)s?|[fl] ?name"
    r"|성명|성함|(?:고객|회원|예금주|환자|승객|탑승자|가입자|계약자|신청인) ?(?:명|이름)|예금주",
    "party": rf"(?:full|legal|real|preferred|{_PARTY}) ?(?:name|nm)s?|(?:{_ROLE}|{_PARTY})s?"
    r"|name on (?:card|account|ticket)|signed by"
    r"|(?:고객|수취인|수령인|송금인|입금자|명의자|소유자|수익자|보호자|담당자|주문자"
    r"|(?:받는|보낸|보내는) ?(?:분|사람))명?",
    "title": r"memo|description|remarks?|from|to|적요|메모|상대방?|거래 ?내용",
}
_HELD = re.compile("|".join(rf"(?<![^ ])(?P<{holds}>{words})$" for holds, words in _HOLDS.items()))
_JUST_NAME = re.compile(r"(?:(?:display|kor|eng|korean|english) )?(?:names?|nm)(?: (?:ko|kr|en))?|이름")
_FAMILY_OF_THINGS = re.compile(r"\b(?:model|product|device|font|os|browser|fund|instance) family name$")
_INNER_KEY = re.compile(r"(?i)first|last|given|family|middle|line_?\d|detail")


class Field(NamedTuple):
    name: str = ""
    owner: Owner = None
    cue: Cue | None = None  # what a number in it is
    holds: Holds | None = None


@lru_cache(maxsize=4096)
def field_named(name: str, owner: Owner = None, plain_name: Holds | None = "title") -> Field:
    """`plain_name` is what a field called just "name" holds in this record."""
    words = _words(name)
    holds: Holds | None = None
    if SECRET_FIELD.search(name.lower()):
        holds = "secret"
    elif _JUST_NAME.fullmatch(words):
        holds = plain_name
    elif (held := _HELD.search(words)) and not _FAMILY_OF_THINGS.search(words):
        holds = next(each for each in _HOLDS if each == held.lastgroup)
    return Field(name, owner, field_cue(name), holds)


def names_software(field: Field, text: str) -> bool:
    """Whether a field that could name a person names a program, as `client_name` does with "android"."""
    name = _words(field.name)
    if len(text) > 80 or _BIOGRAPHY.search(name):
        return False
    words = _WORD_START.sub(" ", text).lower().split()
    words += text.lower().split()  # iOS is one word
    if not GIVEN_NAMES.isdisjoint(words) or (not text.isascii() and not SOFTWARE.issuperset(words)):
        return False  # "Mia Li web" and "김민수 모바일" still hold a name
    return not SOFTWARE.isdisjoint(words) or ("client" in name and text.lower() in CLIENTS)


@lru_cache(maxsize=1024)
def reply_of(tool: str, retrieved: bool = False) -> Field:
    """Where a tool's reply starts. Its name gives the first guess, which the reply's fields correct."""
    return Field(owner=_owner_under(_words(tool[:200]), "public" if retrieved else None))


def fields_of(keys: Sequence[object], types: Sequence[type], parent: Field) -> list[Field]:
    """The fields of one record. A search may return customers, and a customer's record may name a branch."""
    keys = [str(key)[-80:] for key in keys]
    names = list(map(_words, keys))
    # Only plain fields describe this record; a nested one speaks for itself.
    own = " ; ".join(
        name
        for name, kind in zip(names, types, strict=True)
        if kind not in (dict, list)
        and not HELP_DESK.search(name)
        and not (_PERSON.search(name) and _ABOUT_REVIEWS.search(name))
    )
    owner = parent.owner
    personal = False
    if len(set(_COMPANY.findall(own))) > 1:  # it may well count its "employees" or "customers"
        owner = "public"
    elif personal := bool(_PERSON.search(own)):
        owner = "person"
    elif owner != "person" and (_BUSINESS.search(own) or "user ratings total" in names):
        owner = "public"
    elif _BIOGRAPHY.search(own) and (owner != "public" or _ON_FILE.search(own) or _CONTACT.search(own)):
        owner, personal = "person", True
    above = _words(parent.name)
    plain_name: Holds | None = "title"
    if owner == "person" and _BIOGRAPHY.search(own):
        plain_name = "name"
    elif owner == "public" or _THING.search(above):
        plain_name = None
    elif _GOODS.search(own):  # a product's name, or its buyer's
        plain_name = "title" if personal or _CONTACT.search(own) else None
    elif (
        personal
        or _CONTACT.search(own)
        or parent.holds in ("name", "party")
        or (owner and _WRAPPER.fullmatch(above))
    ):
        plain_name = "party"
    return [
        field_named(_joined(parent, key), _owner_under(name, owner), plain_name)
        for key, name in zip(keys, names, strict=True)
    ]


def _joined(parent: Field, key: str) -> str:
    """{"name": {"first": …}} is read as "first name", and {"address": {"line1": …}} as "address"."""
    if _INNER_KEY.fullmatch(key):
        if parent.holds in ("address", "home", "street"):
            return parent.name
        if re.fullmatch(
            "(?i)shipping|billing|delivery|mailing|postal|residential|(?:ship|bill)_?to", parent.name
        ):
            return "shipping address"
        if parent.name.lower().endswith("name"):
            return f"{key} name"
    return field_name(parent.name, key)


@lru_cache(maxsize=4096)
def _owner_under(name: str, otherwise: Owner) -> Owner:
    if HELP_DESK.search(name) and not re.search(r"ticket|case", name):
        return "public"
    if _PERSON.search(name):
        return "person"
    return "public" if _PUBLIC.search(name) else otherwise


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return _WORD_START.sub(" ", name).lower().strip()
