"""Composes the decomposed Hangul of macOS and some PDF readers, which looks the same and matches nothing."""

import json
import operator
import re
import unicodedata
from typing import Any

from pydantic import BaseModel

_JAMO = re.compile("[가-힣]?[\u1100-\u11ff]+")
_ESCAPED_JAMO = re.compile(r"(?<!\\)(?:\\u11[0-9a-fA-F]{2})+")  # in JSON that is still text
_DEEPEST = 100


def composed(value: Any, depth: int = 0) -> Any:
    """Text, JSON values and models with their Hangul composed. What has none to compose is not copied."""
    if isinstance(value, str):
        if "\\u11" in value:
            value = _ESCAPED_JAMO.sub(lambda found: json.loads(f'"{found[0]}"'), value)
        if value.isascii() or unicodedata.is_normalized("NFC", value):
            return value
        return _JAMO.sub(lambda found: unicodedata.normalize("NFC", found[0]), value)
    if isinstance(value, BaseModel):
        fields = {name: getattr(value, name) for name in type(value).model_fields}
        changed = composed(fields, depth)
        return value if changed is fields else value.model_copy(update=changed)
    if not isinstance(value, dict | list | tuple) or depth > _DEEPEST:
        return value
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    new = [part if isinstance(part, int | float) else composed(part, depth + 1) for part in parts]
    if all(map(operator.is_, new, parts)):
        return value
    if isinstance(value, dict):
        return dict(zip(new, new[len(value) :], strict=False))
    return tuple(new) if isinstance(value, tuple) else new
