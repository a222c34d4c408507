"""What a user's scorer returned, as a verdict."""

import json
import math
from decimal import Decimal
from enum import Enum
from numbers import Real
from typing import Any

from tracejury.scorers.own.labels import as_label
from tracejury.verdict import Status, Verdict

_WORDS = {
    **dict.fromkeys(("yes", "pass", "true"), Status.PASSED),
    **dict.fromkeys(("no", "fail", "false"), Status.FAILED),
    **{status.value: status for status in Status},
}


def as_verdict(result: Any) -> Verdict:
    """Raises ValueError for anything whose meaning would have to be guessed."""
    if isinstance(result, Verdict):
        if result.label is not None and (result.status or result.value is not None):
            raise ValueError(
                "it returned a label beside a status or value: a label is never rated, so give one"
            )
        return Verdict(
            None if result.status is None else Status(result.status),
            None if result.value is None else _number(result.value),
            str(result.reason),
            json.loads(json.dumps(dict(result.details), default=str), parse_constant=str),
            None if result.label is None else as_label(str(result.label)),
        )
    reason = ""
    if isinstance(result, tuple) and len(result) == 2:
        result, reason = result[0], str(result[1] or "")
    if isinstance(result, Enum) and not isinstance(result, Real):  # an IntEnum is a number
        result = result.value if isinstance(result.value, str) else result.name
    if hasattr(result, "item"):  # NumPy's bool is no bool
        result = result.item()
    if result is None:
        return Verdict(Status.NOT_APPLICABLE, reason=reason)
    if isinstance(result, bool):
        return Verdict(Status.PASSED if result else Status.FAILED, reason=reason)
    if isinstance(result, Real | Decimal):
        return Verdict(value=_number(result), reason=reason)
    if isinstance(result, str):
        status = _WORDS.get(result.strip().lower().rstrip("."))
        return Verdict(status, reason=reason) if status else Verdict(reason=reason, label=as_label(result))
    raise ValueError(
        f"it returned a {type(result).__name__} that is no verdict: return a bool, None, a number or a label"
    )


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(f"it returned {value}, which is no score: return None when there is none")
    return float(value)
