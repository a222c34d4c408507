"""Replaces personal data with tokens that only the key's holder can match to a value."""

import hmac
from copy import copy
from functools import cache
from string import ascii_lowercase
from typing import Any

from tracejury.masking.fields import Field
from tracejury.masking.known import Known, best
from tracejury.masking.search import search
from tracejury.masking.sensitive import HASH_LENGTH, SensitiveValue, replace
from tracejury.masking.turns import known_in
from tracejury.masking.values import Walk
from tracejury.turn import Turn

_NOTHING = Known({})
# A password may be "user" or "response", and a stored turn must still open.
_STRUCTURE = frozenset(
    [("role", role) for role in ("system", "user", "assistant", "tool")]
    + [("kind", kind) for kind in ("generation", "tool_call", "tool_result", "response", "citation")]
)


class Masker:
    """The same value gives the same token, however it is spaced. Masking twice changes nothing.

    Whatever is said of a turn is masked by `for_turn(turn)`: a text alone does not show all that is personal.
    """

    def __init__(self, key: str) -> None:
        self._key = key.encode()
        self._turn: Turn | None = None

    def for_turn(self, turn: Turn | None) -> "Masker":
        """A masker that hides, in any text, each value that is personal anywhere in the turn.

        It costs nothing to make: the turn is read when the first of its maskers is first used.
        """
        masker = copy(self)
        masker._turn = turn
        return masker

    @property
    def fingerprint(self) -> str:
        """Tells two keys apart without revealing either."""
        return self._hash("fingerprint")

    def text(self, text: str) -> str:
        masked: str = self.value(text)
        return masked

    def value(self, value: Any) -> Any:
        """A masked copy of a JSON value. A number that is masked becomes a string."""
        known = known_in(self._turn) if self._turn else _NOTHING
        masked, new = self._masked(value, known)
        # A value that one field names may have stood earlier with no word beside it.
        return self._masked(value, Known(known.values | new))[0] if new else masked

    def _masked(self, value: Any, known: Known) -> tuple[Any, dict[str, SensitiveValue]]:
        """The masked value, and what it holds that was not known."""
        new: dict[str, SensitiveValue] = {}

        @cache  # rows of a table repeat their values
        def mask(text: str, field: Field) -> str:
            if found := search(text, field):
                best((each for each in found if each.identity not in known.values), new)
            elif not known.values or (field.name, text) in _STRUCTURE:
                return text
            return replace(text, known.locate(text, found), self._token)

        return Walk(mask, known.number if known.values else None)(value), new

    def _token(self, finding: SensitiveValue) -> str:
        return f"[{finding.kind}:{self._hash(f'value:{finding.identity}')}]"

    def _hash(self, text: str) -> str:
        digest = hmac.digest(self._key, text.encode(errors="surrogatepass"), "sha256")
        # Letters only, so that a token never reads as a figure.
        return "".join(ascii_lowercase[byte % 26] for byte in digest[:HASH_LENGTH])
