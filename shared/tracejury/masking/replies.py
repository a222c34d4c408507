"""What a user's reply holds when the agent has just asked for a password, a number, a name or the like."""

import re
from collections.abc import Iterator

from tracejury.masking.addresses import address_field
from tracejury.masking.births import DATE, days_meant
from tracejury.masking.credentials import is_credential, may_be_password
from tracejury.masking.cues import cue_at
from tracejury.masking.documents import NUMBER, document
from tracejury.masking.given_names import GIVEN_NAMES
from tracejury.masking.korean_names import ENDING, NAME
from tracejury.masking.names import name_at
from tracejury.masking.numbers import is_amount
from tracejury.masking.sensitive import Certainty, DataKind, SensitiveValue, apart, plain
from tracejury.masking.shapes import LENGTHS, identity

_ASKED: dict[DataKind, str] = {
    "secret": r"pass(?:word|code|phrase)|\b(?:pin|otp|cv[vc])\b|(?:api|secret|access) (?:key|token)"
    r"|(?:security|verification|one-time|digit) code|비밀 ?번호|비번|패스워드|암호(?!화)"
    r"|인증 ?(?:번호|코드)|api ?키",
    "birth": r"birth|\bdob\b|생년월일|생일",
    "resident": r"social security|\bssn\b|주민(?:등록)? ?번호|외국인 ?등록 ?번호",
    "card": r"card number|카드 ?번호",
    "account": r"account (?:number|no\b)|which account|\biban\b|계좌",
    "phone": r"(?:phone|mobile|cell|contact|callback) number|your (?:phone|mobile)"
    r"|전화 ?번호|연락처|(?:휴대|핸드)폰",
    "passport": r"passport|여권",
    "licence": r"licen[cs]e number|driv\S+ licen[cs]e|면허",
    "address": r"(?<!mail )(?<!wallet )(?<!ip )address|(?<!메일 )(?<!지갑 )주소|배송지"
    r"|where (?:\w+ ){1,5}(?:send|sent|ship|shipped|deliver|delivered|live)\b",
    "name": r"(?:your|full|first|last|maiden|['’]s) name|name o[nf] |성함|성명|이름"
    r"|who(?:m| am i| is|['’]s| will be) (?:speaking|chatting|travell?ing|flying|(?:the|this) \w+ for\b)",
}
_ASKED_FOR = re.compile("|".join(f"(?P<{kind}>{words})" for kind, words in _ASKED.items()))
_REQUEST = re.compile(
    r"\b(?:enter|provide|type|tell me|give me|send me|share|confirm|verify|what(?: is|'s|’s| are)|which"
    r"|who|where|(?:may|can|could) i (?:have|get)|need|let me know|choose)\b|:\W*$"
    r"|알려|입력|말씀|불러|적어|남겨|보내 ?주|필요|부탁|어떻게 되|무엇|뭔가요|확인해 ?주|[은는]요?\?"
)
_WARNING = re.compile(
    r"\b(?:never|not|don't)\b[^,]{0,20}(?:share|enter|ask|tell|give|send)|마세요|마십시오|않습니다"
)
_SENTENCE_END = re.compile(r"(?<=[^\d][.?!])\s")
_LEAD = re.compile(
    r"(?i)(?:(?:yes|sure|ok|okay|it's|it’s|it is|this is|i'm|i am"
    r"|(?:the|his|her) name is|for|네|예|저는)[ ,.:!]+){0,3}"
)
_SECRET = re.compile(r"[!-~]{3,}")
_DIGITS = re.compile(r"(?<![A-Za-z\d_#.-])\+?\(?\d(?:[ ().-]{0,2}\d){5,19}(?![A-Za-z\d_]|,\d)")
_KOREAN_NAME = re.compile(rf"(?<![가-힣])(?:{NAME.pattern})(?={ENDING.pattern})")
_SHORTEST: dict[DataKind, int] = {"account": 6, "phone": 7, "resident": 7}
_READ = 600  # characters at the end of a request, and at the start of its reply


def asked_for(message: str) -> set[str]:
    """The kinds of data that the agent's message asks the user to give."""
    end = message[-_READ:].lower()
    if not _ASKED_FOR.search(end):
        return set()
    requests = (
        each for each in _SENTENCE_END.split(end) if _REQUEST.search(each) and not _WARNING.search(each)
    )
    return {word.lastgroup or "" for request in requests for word in _ASKED_FOR.finditer(request)}


def in_reply(reply: str, asked: set[str]) -> list[SensitiveValue]:
    """Where two kinds were asked for and both fit, the one with the stricter form is taken."""
    text = plain(reply[:_READ]).strip()
    lead = _LEAD.match(text)
    text = text[lead.end() :] if lead else text
    found: list[SensitiveValue] = []
    if "birth" in asked:
        dates = DATE.finditer(text.lower())
        found += [
            SensitiveValue(*each.span(), "birth", day) for each in dates for day in days_meant(each)[:1]
        ]
    found += _numbers(text, asked)
    for kind in ("passport", "licence"):
        if kind in asked:
            found += [document(match, kind) for match in NUMBER.finditer(text)]
    if (
        "address" in asked
        and len(text.split()) <= 12
        and (text[:1].isdigit() or not text.isascii() or text.istitle())
    ):
        found += address_field(text.rstrip("."), "home")
    if "secret" in asked:
        found += _secrets(text)
    if "name" in asked:
        found += _names(text)
    return apart(found)


def _numbers(text: str, asked: set[str]) -> Iterator[SensitiveValue]:
    for match in _DIGITS.finditer(text):
        digits = identity(match[0])
        dated = re.fullmatch(r"\d{4}([-.])\d\d?\1\d\d?|\d+\.\d+", match[0])
        round_sum = match[0].isdigit() and match[0].endswith("0000") and match[0] != text
        if (
            dated
            or round_sum
            or is_amount(text, *match.span())
            or cue_at(text, *match.span()) in ("amount", "other")
        ):
            continue
        for kind in ("resident", "card", "account", "phone"):
            if kind in asked and _SHORTEST.get(kind, LENGTHS[kind].start) <= len(digits) < LENGTHS[kind].stop:
                yield SensitiveValue(*match.span(), kind, digits)
                break


def _secrets(text: str) -> Iterator[SensitiveValue]:
    """The reply's only word, or else each word that is unlike language."""
    alone = len(text.split()) == 1
    for match in _SECRET.finditer(text):
        word = match[0].strip("\"'`").rstrip(".,")
        unlike_language = is_credential(word, password=True) or re.search("[a-z][A-Z]", word)
        fits = (may_be_password(word) and (alone or unlike_language)) or (alone and word.isdigit())
        if fits and not is_amount(text, *match.span()):
            yield SensitiveValue(*match.span(), "secret", word)


def _names(text: str) -> list[SensitiveValue]:
    latin = name_at(text, 0, any_case=len(text.split()) <= 2)
    if len(latin) == 1 and latin[0].identity not in GIVEN_NAMES and text[latin[0].end :].strip(".!"):
        latin = []  # only the first word of a sentence
    korean = _KOREAN_NAME.finditer(text)
    return latin + [SensitiveValue(*each.span(), "name", each[0], Certainty.LIKELY) for each in korean]
