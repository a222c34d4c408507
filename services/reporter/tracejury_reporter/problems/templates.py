"""What is left of an error without the parts that differ from one answer to the next."""

import re
import unicodedata
from collections.abc import Iterable

from tracejury.masking import TOKEN

BLANK = "…"
_READ, _KEPT = 1_000, 160  # characters
_URL = re.compile(r"\b[a-z][a-z0-9+]*://\S+", re.I)
_QUOTED = re.compile(r"""(?<![A-Za-z0-9])(?:'[^']*'|"[^"]*"|`[^`]*`|“[^”]*”|‘[^’]*’)""")
# A 404 and a 503 have different cures, so an HTTP status stays.
_STATUS = r"(?i:\b(?:http(?: error)?|status(?:[ _]code)?|error[ _]code)\W{0,3})[45]\d\d\b"
_WITH_A_DIGIT = re.compile(rf"({_STATUS})|#?[A-Za-z_-]*\d(?:[A-Za-z\d_-]|[.,:/](?=\d))*")
_BLANKS = re.compile(rf"{BLANK}(?:[\s,./:-]*{BLANK})+")


def template(text: str, arguments: Iterable[str] = ()) -> str:
    """Takes out ids, numbers, addresses, quoted values and whatever repeats one of the call's `arguments`."""
    text = unicodedata.normalize("NFC", text[:_READ])
    text = _URL.sub(BLANK, TOKEN.sub(BLANK, text))
    if any(map(str.isalpha, unquoted := _QUOTED.sub(BLANK, text))):  # else the quotes hold the whole error
        text = unquoted
    for value in sorted(arguments, key=len, reverse=True):
        if len(value) > 1 and not value.isdigit() and value.casefold() in text.casefold():
            # A Korean particle follows its word with no space.
            text = re.sub(rf"(?<!\w){re.escape(value)}(?![a-z\d])", BLANK, text, flags=re.I)
    text = _WITH_A_DIGIT.sub(lambda found: found[1] or BLANK, text)
    return " ".join(_BLANKS.sub(BLANK, text).split())[:_KEPT]


def gist(text: str) -> str:
    """Templates with one gist are one error, whatever their case, signs or the particle after a value."""
    bare = re.sub(rf"{BLANK}\W?(?:[은는이가을를와과]|으?로)(?![가-힣])", " ", text.casefold())
    return " ".join(re.findall(r"[^\W_]+", bare))
