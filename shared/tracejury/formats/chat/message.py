"""One message, whichever format it came in."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool"]
Keys = tuple[str | int, ...]

_PRINTED = re.compile(
    r"""\s*( <[\w.<> ]+\ (at\ 0x|object[ >]) | <[A-Z]\w+\(       # <generator object chat at 0x7f>
    | \[?[A-Z]\w+\(\w+=.*(\)]?|\.\.\.)\s*\Z                     # Result(output=...)
    | \w+=(['"\[]|None).*\ \w+=                                # content='' id=1
    | \[?\{\s*["']\w+["']:(?!.*[}\]]\s*\n\s*\w) )              # a record, perhaps cut short
    """,
    re.VERBOSE | re.DOTALL,
)
_LONGEST_LITERAL = 1_000_000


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
    unread: list[str] = field(default_factory=list)  # the types of the parts that were not understood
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


def literal(value: Any) -> Any:
    """As `decoded`, but also for a dict or a list as Python prints it."""
    value = decoded(value)
    if isinstance(value, str) and value.startswith(("{'", "[{'")) and len(value) < _LONGEST_LITERAL:
        try:
            with warnings.catch_warnings(action="ignore"):  # about odd escapes in the text
                return json.loads(json.dumps(ast.literal_eval(value)))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            pass
    return value


def prose(value: Any) -> str | None:
    """The value, if it is text for a reader. Loggers print the objects that they cannot serialise."""
    return (
        value
        if isinstance(value, str) and value.strip() and not _PRINTED.match(value[:1000] + value[1000:][-20:])
        else None
    )


def leaves(value: Any) -> Iterator[tuple[Keys, Any]]:
    """Each text, number and truth value at any depth, with the keys that lead to it."""
    stack: list[tuple[Keys, Any]] = [((), value)]
    while stack:
        keys, each = stack.pop()
        each = decoded(each)
        if isinstance(each, dict | list):
            items = each.items() if isinstance(each, dict) else enumerate(each)
            stack += reversed([((*keys, key), part) for key, part in items])
        elif each is not None:
            yield keys, each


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
