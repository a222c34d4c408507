"""Replaces personal data with tokens that only the key's holder can match to a value."""

import hmac
from copy import copy
from functools import cache
from string import ascii_lowercase
from typing import Any

from tracejury.masking.search import find, replace, rewrite
from tracejury.masking.sensitive import HASH_LENGTH, DataKind, SensitiveValue


class Masker:
    """The same value gives the same token, however it is spaced. Masking twice changes nothing."""

    def __init__(self, key: str) -> None:
        self._key = key.encode()
        self._known: dict[str, DataKind] = {}

    def aware_of(self, context: Any) -> "Masker":
        """A masker that also hides bare numbers which the context names as an account, a card or the like."""
        aware = copy(self)
        aware._known = dict(self._known)
        self._masked(context, aware._known)
        return aware

    @property
    def fingerprint(self) -> str:
        """Tells two keys apart without revealing either."""
        return self._hash("fingerprint")

    def text(self, text: str) -> str:
        masked: str = self.value(text)
        return masked

    def value(self, value: Any) -> Any:
        """A masked copy of a JSON value. A number that is masked becomes a string."""
        known = dict(self._known)
        masked = self._masked(value, known)
        # A number that one field names as an account may have stood earlier with no word beside it.
        return self._masked(masked, known) if len(known) > len(self._known) else masked

    def _masked(self, value: Any, known: dict[str, DataKind]) -> Any:
        """Adds the numbers that it identifies to `known`."""

        def token(finding: SensitiveValue) -> str:
            if finding.identity.isdigit() and finding.kind != "secret":
                known.setdefault(finding.identity, finding.kind)
            return f"[{finding.kind}:{self._hash(f'value:{finding.identity}')}]"

        def mask(text: str, field: str) -> str:
            findings = find(text, field, known)
            return replace(text, findings, token) if findings else text

        return rewrite(value, cache(mask), known)  # rows of a table repeat their keys

    def _hash(self, text: str) -> str:
        digest = hmac.digest(self._key, text.encode(errors="surrogatepass"), "sha256")
        # Letters only, so that a token never reads as a figure.
        return "".join(ascii_lowercase[byte % 26] for byte in digest[:HASH_LENGTH])
