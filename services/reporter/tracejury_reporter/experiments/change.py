"""What differs between two variants' specs."""

from dataclasses import dataclass
from difflib import unified_diff
from itertools import islice
from typing import Any

from tracejury.db.queries.variants import Declaration, differing
from tracejury.golden.variants import is_file

_DIFF_LINES = 200


@dataclass(frozen=True)
class Difference:
    setting: str
    a: Any  # None where the setting is absent
    b: Any
    diff: list[str]  # for a prompt: its removed and added lines


def differences(a: Declaration, b: Declaration) -> list[Difference] | None:
    """None unless both runs have a spec."""
    if a.spec is None or b.spec is None:
        return None
    names = [] if a.variant_id == b.variant_id else differing(a.spec, b.spec)
    return [_difference(name, a.spec.get(name), b.spec.get(name)) for name in names]


def _difference(name: str, old: Any, new: Any) -> Difference:
    lines = islice(unified_diff(_lines(old), _lines(new), n=0, lineterm=""), 2, None)
    changed = (line for line in lines if not line.startswith("@@"))
    return Difference(name, _shown(old), _shown(new), list(islice(changed, _DIFF_LINES)))


def _lines(value: Any) -> list[str]:
    if is_file(value):
        return str(value.get("text", "")).splitlines()
    return value.splitlines() if isinstance(value, str) and (len(value) > 60 or "\n" in value) else []


def _shown(value: Any) -> Any:
    return f"{value['file']} ({str(value['sha256'])[:8]})" if is_file(value) else value
