"""API keys, bearer tokens and passwords: known by their issuer's prefix, or by the name before them."""

import re
from collections.abc import Iterator

from tracejury.masking.sensitive import HIDDEN, TOKEN, SensitiveValue

# Every branch starts with a literal, so that the engine skips ordinary text quickly.
_ISSUED = re.compile(
    r"""sk-[\w-]{20,} | sk_(?:live|test)_\w{10,} | rk_(?:live|test)_\w{10,} | whsec_\w{20,}
    | A[KS]IA[A-Z0-9]{16} | ABSK[A-Za-z0-9+/=]{40,} | AIza[\w-]{30,} | ya29\.[\w.-]{20,}[\w-]
    | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,} | glpat-[\w-]{20,} | gsk_[A-Za-z0-9]{30,}
    | hf_[A-Za-z0-9]{30,} | npm_[A-Za-z0-9]{30,} | dapi[0-9a-f]{32} | SG\.[\w-]{20,30}\.[\w-]{30,}
    | xox[abeprs]-[\w-]{10,} | xapp-\d-[\w-]{10,} | xai-[A-Za-z0-9]{30,} | tvly-[\w-]{20,}
    | hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}
    | eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*
    | -----BEGIN[A-Z ]{0,20}\ PRIVATE\ KEY-----[A-Za-z0-9+/=\s]*(?:-----END[A-Z ]{0,20}\ PRIVATE\ KEY-----)?
    """,
    re.VERBOSE | re.ASCII,
)
_WORDS = re.compile(r"sk(?:-(?:[a-z]{1,15}|\d{1,8}))+")  # sk-hynix-earnings-2025 is a page's address

_PASSWORD = r"password|passwd|passphrase|비밀번호|비번|패스워드"
_KEY = (
    r"(?:api|app|access|secret|private|service|license|subscription|auth|ttb|crtfc)[_ -]?key"
    r"|(?:api|access|refresh|auth|session|bearer|bot|id)[_ -]?token|secret|authorization|api ?키|인증키"
)
SECRET_FIELD = re.compile(rf"(?:(?P<password>{_PASSWORD}|pwd)|{_KEY})$|^token$")

_VALUE = re.compile(r"[^\s\"'`<>&,;(){}\[\]\\가-힣\ue000]+(?<![.*:])")
_ANCHOR = re.compile(
    r"key|Key|KEY|token|Token|TOKEN|secret|Secret|SECRET|pass[wp]|Pass[wp]|PASS[WP]|키|비밀번호|비번|패스워드"
)
_NAMED = re.compile(
    rf"(?:(?P<password>{_PASSWORD})|{_KEY}|(?<=[?&])key|(?<![a-z_])token(?==\w{{16}}))"
    r"(?:[\"'*`]{0,3} ?[:=>]| (?=['\"]\S+['\"])| is:?|[은는]:?| (?=\w{20}))[ \"'*`]{0,6}",
    re.IGNORECASE,
)
_SCHEME = re.compile(
    r"(?:Bearer|bearer|BEARER|KakaoAK|Basic(?= [A-Za-z0-9+/]{15}[A-Za-z0-9+/=])) +"
    r"([A-Za-z0-9._~+/=-]{7,}[A-Za-z0-9_=])"
)
_IN_URL = re.compile(r"://[^\s:/@\ue000]{0,64}:([^\s/@\ue000]{1,128})@")
_PLACEHOLDER = re.compile(
    r"your|example|redacted|x{4}|\*{3}|\.{3}|^\$|^os\.|^process\.|://|^\d\d?[~-]\d\d$", re.IGNORECASE
)
# What is said about a password, or stands in for one.
_REMARK = re.compile(
    r"\W*(?:[a-z]+(?:ed|ing|less)|(?:in)?(?:correct|valid|secure)|wrong|weak|strong|short"
    r"|long|empty|blank|hidden"
    r"|unknown|optional|mandatory|none|null|true|false|string|text|password|secret|reset"
    r"|safe|fine|good|okay|sent"
    r"|lost|stolen|forgotten|different|same|here|below|case-sensitive|error|yes|yeah|nope"
    r"|sure|thanks|cancel|skip"
    r"|stop|help|wait|what|later|never|done|sorry|hello|private|confidential|ready|active|too)?\W*",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[ \t]*(?:$|[\n\r,;\"'`*)}&|<]|\.(?:\s|$)|입니다|이에요|예요|이고|이야)")
_CODE = re.compile(
    r"(?:pin|otp|cv[vc]|passcode|security code|verification code|인증 ?번호|핀 ?번호|비밀번호|비번)"
    r"(?: code| number)?(?:[ \"'*:=#]|is|[은는]){1,7}(\d{3,8})(?![\da-z]|[.,~-]\d|자|회|번|개|원)"
)


def credentials(text: str) -> Iterator[SensitiveValue]:
    for match in _ISSUED.finditer(text):
        before = text[match.start() - 1 : match.start()]
        inside_word = before == HIDDEN or (before.isascii() and before.isalnum())  # risk-adjusted-…
        if not inside_word and not _WORDS.fullmatch(match[0].lower()):
            yield SensitiveValue(*match.span(), "secret", match[0])
    for match in _SCHEME.finditer(text):
        if is_credential(match[1]):
            yield SensitiveValue(*match.span(1), "secret", match[1])
    for match in _IN_URL.finditer(text):
        yield SensitiveValue(*match.span(1), "secret", match[1])
    yield from _named(text)


def _named(text: str) -> Iterator[SensitiveValue]:
    floor = 0
    for anchor in _ANCHOR.finditer(text):
        name = _NAMED.search(text, max(floor, anchor.start() - 14), anchor.end() + 32)
        if name and (value := _VALUE.match(text, name.end())):
            floor = value.end()
            cut_short = text.startswith(HIDDEN, value.end())
            password = bool(name["password"])
            fits = is_credential(value[0], password=password) or (password and _is_word_password(text, value))
            if fits and not cut_short:
                yield SensitiveValue(*value.span(), "secret", value[0])


def _is_word_password(text: str, value: re.Match[str]) -> bool:
    """Letters alone: with a capital inside (SummerRain), or as the last word of the clause."""
    if not may_be_password(value[0]) or not value[0][0].isalpha() or value[0].endswith(("?", "!")):
        return False
    return bool(re.search("[a-z][A-Z]", value[0]) or _CLAUSE_END.match(text, value.end()))


def may_be_password(value: str) -> bool:
    """False for a placeholder, and for a remark such as "required"."""
    remark = _REMARK.fullmatch(value[:40]) and not re.search("[a-z][A-Z]", value)
    return len(value) >= 4 and not remark and not _PLACEHOLDER.search(value)


def fills_secret_field(field: str, text: str) -> bool:
    name = SECRET_FIELD.search(field.lower())
    if not name or not text or TOKEN.search(text):
        return False
    if name[0] in ("token", "authorization"):  # these also hold a coin's ticker, or "approved"
        return len(text) >= 16 and is_credential(text)
    return bool(name["password"]) or len(text) >= 6


def codes(lower: str) -> Iterator[SensitiveValue]:
    """PINs, one-time codes and a card's security code."""
    for match in _CODE.finditer(lower):
        before = lower[match.start() - 1 : match.start()]
        if not (before.isascii() and before.isalpha()):
            yield SensitiveValue(*match.span(1), "secret", match[1])


def code_field(text: str) -> list[SensitiveValue]:
    return [SensitiveValue(0, len(text), "secret", text)] if re.fullmatch(r"\d{3,8}", text) else []


def is_credential(value: str, *, password: bool = False) -> bool:
    """Tells a credential from the words that also follow its name, as in "the password is incorrect"."""
    if _PLACEHOLDER.search(value) or " " in value or not value.isascii():
        return False
    has_digit = any(map(str.isdigit, value))
    if password:
        return len(value) >= 4 and (has_digit or any(sign in value[:-1] for sign in "!@#$%^"))
    if has_digit:
        return len(value) >= 8
    return len(value) >= 20 and value not in (value.lower(), value.upper())
