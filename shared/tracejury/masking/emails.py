"""E-mail addresses."""

import re
from collections.abc import Iterator

from tracejury.masking.sensitive import SensitiveValue

# Searching from the @ outwards keeps a long run of letters from being read once per letter.
_DOMAIN = re.compile(r"(?:@|%40)((?:[A-Za-z0-9-]{1,63}\.){1,8}([A-Za-z]{2,24}))")
# Matched against the reversed text. Hangul counts only alone: in 메일은kim@… it is the sentence.
_MAILBOX = re.compile(r"(?:[A-Za-z0-9À-ɏ._%+-]|(?<=[A-Za-z])'(?=[A-Za-z])){0,63}[A-Za-z0-9À-ɏ]|[가-힣]{1,8}")
_FILE_TYPES = frozenset({"png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "js", "css"})  # logo@2x.png


def emails(text: str) -> Iterator[SensitiveValue]:
    if "@" not in text and "%40" not in text:
        return
    floor = 0
    for domain in _DOMAIN.finditer(text):
        at = domain.start()
        reverse = _MAILBOX.match(text[max(floor, at - 64) : at][::-1])
        floor = domain.end()
        if not reverse or domain[2].lower() in _FILE_TYPES:
            continue
        mailbox = reverse[0][::-1]
        if mailbox != "git":
            yield SensitiveValue(at - len(mailbox), domain.end(), "email", f"{mailbox}@{domain[1]}".lower())
