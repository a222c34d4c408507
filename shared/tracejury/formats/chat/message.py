"""One message, whichever format it came in."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True, slots=True)
class Call:
    id: str | None
    name: str
    arguments: Any


@dataclass(frozen=True, slots=True)
class Citation:
    source: str
    quote: str | None


@dataclass(slots=True)
class Chat:
    role: Role
    text: str = ""
    name: str | None = None  # the speaker, or the tool that replied
    calls: list[Call] = field(default_factory=list)
    citations: list[Citation] = field(default_factory=list)
    # Only for the role "tool":
    call_id: str | None = None
    result: Any = None
    error: str | None = None

    @property
    def is_answer(self) -> bool:
        return self.role == "assistant" and bool(self.text.strip())


def as_text(value: Any) -> str:
    """Hangul stays Hangul: a judge cannot read \\uXXXX escapes."""
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except RecursionError:
        return ""


def decoded(value: Any) -> Any:
    """The object or list that a JSON string holds. Anything else is returned as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def first(record: Any, *keys: str) -> Any:
    """The first of these fields that is there and not null."""
    if not isinstance(record, dict):
        return None
    return next((record[key] for key in keys if record.get(key) is not None), None)


def label(record: Any, *keys: str) -> str | None:
    """The first of these fields that can serve as a name or an id."""
    for key in keys:
        value = first(record, key)
        if isinstance(value, str | int) and not isinstance(value, bool) and value != "":
            return str(value)
    return None


def records(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
