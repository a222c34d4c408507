"""Replaces personal data with tokens that only the key's holder can match to a value."""

import hmac
from functools import cache
from string import ascii_lowercase
from typing import Any

from tracejury.masking.finding import HASH_LENGTH, DataKind, Finding
from tracejury.masking.search import find, replace, rewrite


class Masker:
    """The same value gives the same token, however it is spaced. Masking twice changes nothing."""

    def __init__(self, key: str) -> None:
        self._key = key.encode()

    @property
    def fingerprint(self) -> str:
        """Tells two keys apart without revealing either."""
        return self._hash("fingerprint")

    def text(self, text: str) -> str:
        masked: str = self.value(text)
        return masked

    def value(self, value: Any) -> Any:
        """A masked copy of a JSON value. A number that is masked becomes a string."""
        known: dict[str, DataKind] = {}

        def token(finding: Finding) -> str:
            if finding.identity.isdigit() and finding.kind != "secret":
                known.setdefault(finding.identity, finding.kind)
            return f"[{finding.kind}:{self._hash(f'value:{finding.identity}')}]"

        def mask(text: str, field: str) -> str:
            findings = find(text, field, known)
            return replace(text, findings, token) if findings else text

        masked = rewrite(value, cache(mask), known)  # rows of a table repeat their keys
        # A number that one field names as an account may have stood earlier with no word beside it.
        return rewrite(masked, cache(mask), known) if known else masked

    def _hash(self, text: str) -> str:
        digest = hmac.digest(self._key, text.encode(errors="surrogatepass"), "sha256")
        # Letters only, so that a token never reads as a figure.
        return "".join(ascii_lowercase[byte % 26] for byte in digest[:HASH_LENGTH])
