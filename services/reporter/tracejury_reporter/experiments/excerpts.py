"""A step's content as text, and the parts of two long texts that tell them apart."""

import json
from contextlib import suppress
from typing import Any

_LEAD = 20  # characters kept before the difference


def apart(one: str, other: str, room: int) -> tuple[str, str]:
    """Both from just before their first difference, if that lies past the first half of `room`.

    Two that begin alike would otherwise look the same once they are cut.
    """
    pairs = enumerate(zip(one, other, strict=False))
    alike = next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))
    if one == other or alike <= max(room // 2, _LEAD) or max(len(one), len(other)) <= room:
        return one, other
    return f"…{one[alike - _LEAD :]}", f"…{other[alike - _LEAD :]}"


def readable(content: Any, indent: int | None = None, sort_keys: bool = False) -> str:
    """Also JSON inside a string, which would hide Korean behind escapes."""
    if isinstance(content, str) and content.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            content = json.loads(content)
    if content is None or isinstance(content, str):
        return content or ""
    return json.dumps(content, ensure_ascii=False, indent=indent, sort_keys=sort_keys)
