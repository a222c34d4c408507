"""Names as people type them: in any letter case, or misspelt."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import BeforeValidator

ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


def nearest(name: str, known: Iterable[str]) -> str:
    """A question to append to an error message, or nothing when no name is close."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(name.lower(), by_lower, n=1)
    return f" Did you mean {by_lower[matches[0]]!r}?" if matches else ""
