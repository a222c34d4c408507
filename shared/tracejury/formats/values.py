"""Values of a span that are not the text that they look like."""

import ast
import re
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tracejury.tracking.trace import Span

# What instrumentations write in the place of text that they are told not to record.
_WITHHELD = ("__REDACTED__", "<REDACTED>", "[REDACTED]", "HIDDEN:non-empty")
_PRINTED_BYTES = re.compile(r"""b['"][\[{]""")


def as_sent(span: Span) -> Span:
    """The span without the marks for withheld text, and with JSON that was sent as bytes made text again."""
    events = tuple((name, _mended(fields)) for name, fields in span.events)
    return replace(span, attributes=_mended(span.attributes), events=events)


def _mended(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: _text(value) for key, value in fields.items() if value not in _WITHHELD}


def _text(value: Any) -> Any:
    """MLflow stores an attribute of bytes as Python prints it."""
    if isinstance(value, str) and _PRINTED_BYTES.match(value):
        with suppress(ValueError, SyntaxError, TypeError), warnings.catch_warnings(action="ignore"):
            return str(ast.literal_eval(value), "utf-8")
        return None  # cut short
    return value
