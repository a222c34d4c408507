"""What a user's scorer returned, as a verdict."""

import json
import math
from decimal import Decimal
from numbers import Real
from typing import Any

from tracejury.verdict import Status, Verdict

_WORDS = {
    **dict.fromkeys(("yes", "pass", "true"), Status.PASSED),
    **dict.fromkeys(("no", "fail", "false"), Status.FAILED),
    **{status.value: status for status in Status},
}


def as_verdict(result: Any) -> Verdict:
    """Raises ValueError for anything whose meaning would have to be guessed."""
    if isinstance(result, Verdict):
        return Verdict(
            None if result.status is None else Status(result.status),
            None if result.value is None else _number(result.value),
            str(result.reason),
            json.loads(json.dumps(dict(result.details), default=str), parse_constant=str),
        )
    reason = ""
    if isinstance(result, tuple) and len(result) == 2:
        result, reason = result[0], str(result[1] or "")
    if hasattr(result, "item"):  # NumPy's bool is no bool
        result = result.item()
    if result is None:
        return Verdict(Status.NOT_APPLICABLE, reason=reason)
    if isinstance(result, bool):
        return Verdict(Status.PASSED if result else Status.FAILED, reason=reason)
    if isinstance(result, Real | Decimal):
        return Verdict(value=_number(result), reason=reason)
    if isinstance(result, str) and (status := _WORDS.get(result.strip().lower())):
        return Verdict(status, reason=reason)
    raise ValueError(
        f"it returned a {type(result).__name__} that is no verdict: return True, False, None or a number"
    )


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(f"it returned {value}, which is no score: return None when there is none")
    return float(value)
