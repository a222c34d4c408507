"""Finds personal data in a text, and in every text and number of a JSON value."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from tracejury.masking.columns import in_columns
from tracejury.masking.credentials import SECRET_FIELD, credentials, is_credential
from tracejury.masking.cues import field_cue, field_name
from tracejury.masking.emails import emails
from tracejury.masking.numbers import ibans, mobiles, numbers, whole_field
from tracejury.masking.sensitive import HIDDEN, TOKEN, DataKind, SensitiveValue
from tracejury.masking.shapes import identity

Known = Mapping[str, DataKind]

_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width forms
_PLAIN |= dict.fromkeys(map(ord, "‐‑‒–—−"), ord("-")) | dict.fromkeys(
    map(ord, "\xa0\u2009\u202f\u3000"), ord(" ")
)
_VARIANT = re.compile(f"[{''.join(map(chr, _PLAIN))}]")
_ESCAPE = re.compile(r"\\(?:[nrt\"]|u[0-9a-fA-F]{4})")
_SIGN = re.compile(r"[\d@＠:=_-]|[A-Za-z]{20}|(?i:pass)|비밀번호|비번|패스워드")  # no finding is without one
_SHORTEST = 6


def find(text: str, field: str = "", known: Known | None = None) -> list[SensitiveValue]:
    """Everything in the text, in order and without overlaps.

    `field` names the JSON field that holds the text. `known` are numbers that were identified elsewhere,
    by identity: they are found here too, with no word beside them.
    """
    if field and _is_secret_field(field, text):
        return [SensitiveValue(0, len(text), "secret", text)]
    if len(text) < _SHORTEST or not _SIGN.search(text):
        return []
    text = _plain(text)
    found: list[SensitiveValue] = []
    for finder in (credentials, emails, ibans):
        if fresh := _apart(finder(text)):
            found += fresh
            text = replace(text, fresh, lambda finding: HIDDEN * (finding.end - finding.start))
    found += [*numbers(text, field_cue(field), known or {}), *mobiles(text), *in_columns(text)]
    return _apart(found or whole_field(text, field_cue(field)))


def replace(text: str, findings: Iterable[SensitiveValue], by: Callable[[SensitiveValue], str]) -> str:
    parts, position = [], 0
    for finding in findings:
        parts += [text[position : finding.start], by(finding)]
        position = finding.end
    return "".join([*parts, text[position:]])


def find_in_value(value: Any) -> list[SensitiveValue]:
    found: list[SensitiveValue] = []

    def collect(text: str, field: str) -> str:
        found.extend(find(text, field))
        return text

    rewrite(value, collect, {})
    return found


def rewrite(value: Any, change: Callable[[str, str], str], known: Known, field: str = "") -> Any:
    """A copy in which each text, key and telling number went through change(text, name of its field)."""
    if isinstance(value, str):
        if (inner := _nested_json(value)) is not None:
            with suppress(RecursionError):  # nested deeper than any real reply: searched as plain text
                changed = rewrite(inner, change, known, field)
                return value if changed == inner else json.dumps(changed, ensure_ascii=False)
        return change(value, field)
    if isinstance(value, dict):
        return {
            rewrite(key, change, known): rewrite(item, change, known, field_name(field, str(key)[-80:]))
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [rewrite(item, change, known, field) for item in value]
    if type(value) in (int, float):
        digits = str(value).removesuffix(".0")
        if _is_telling(field) or (known and len(digits) > _SHORTEST and identity(digits) in known):
            return value if (changed := change(digits, field)) == digits else changed
    return value


@lru_cache(maxsize=4096)
def _is_telling(field: str) -> bool:
    return field_cue(field) not in (None, "amount", "other") or bool(SECRET_FIELD.search(field.lower()))


def _nested_json(text: str) -> Any:
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return json.loads(text, strict=False, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a repeated key would hide its first value from the search")
    return fields


def _is_secret_field(field: str, text: str) -> bool:
    name = _is_telling(field) and SECRET_FIELD.search(field.lower())
    if not name or not text or TOKEN.search(text):
        return False
    if name[0] in ("token", "authorization"):  # these also hold a coin's ticker, or "approved"
        return len(text) >= 16 and is_credential(text)
    return bool(name["password"]) or len(text) >= _SHORTEST


def _plain(text: str) -> str:
    """The text at the same length, with one spelling of digits, dashes and spaces, and tokens hidden."""
    text = TOKEN.sub(lambda token: HIDDEN * len(token[0]), text)
    text = _ESCAPE.sub(lambda escape: " " * len(escape[0]), text)
    return text if text.isascii() else _VARIANT.sub(lambda sign: sign[0].translate(_PLAIN), text)


def _apart(findings: Iterable[SensitiveValue]) -> list[SensitiveValue]:
    kept: list[SensitiveValue] = []
    for finding in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        if not kept or finding.start >= kept[-1].end:
            kept.append(finding)
    return kept
