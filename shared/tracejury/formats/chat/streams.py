"""The text of an answer that was sent in pieces: bare text, chunks of a client, or server-sent events."""

import re
from typing import Any

from tracejury.formats.chat.events import server_events
from tracejury.formats.chat.message import Chat, first, label, records
from tracejury.formats.chat.parts import read_content

_EVENT = re.compile(r"(data|event|id|retry)?:[^\n]*\n")
_ASIDE = re.compile(r"status|progress|tool|function|reason|think|source|error|meta|usage|step|log", re.I)
_WHOLE = re.compile(r"done|complete|final|end|stop|finish", re.I)  # these repeat the whole text
_TEXT_FIELDS = ("delta", "textDelta", "token", "text", "content", "chunk", "answer", "response", "data")


def is_event_stream(pieces: list[Any]) -> bool:
    text = "".join(piece for piece in pieces if isinstance(piece, str))
    return "data:" in text and bool(_EVENT.match(text + "\n"))


def streamed_text(pieces: list[Any]) -> str:
    """Empty when the pieces are not a stream's. A list of whole messages is not."""
    if is_event_stream(pieces):
        events = server_events("".join(piece for piece in pieces if isinstance(piece, str)))
        return "".join(_text({"event": each.name, "data": each.data}) for each in events)
    chunks = records(pieces)
    if chunks and not any(map(_is_chunk, chunks)):
        return ""
    return "".join(map(_text, pieces))


def _is_chunk(piece: dict[str, Any]) -> bool:
    kind = (label(piece, "object", "type", "event") or "").lower()
    marked = any(word in kind for word in ("chunk", "delta", "token"))
    return marked or any(piece.keys() & {"delta", "token", "chunk"} for piece in (piece, *_choices(piece)))


def _choices(piece: Any) -> list[dict[str, Any]]:
    return records(first(piece, "choices"))[:1]


def _text(piece: Any, depth: int = 0) -> str:
    if isinstance(piece, list):
        read_content(chat := Chat("assistant"), piece)
        return chat.text
    if not isinstance(piece, dict) or depth > 4:
        return piece if isinstance(piece, str) else ""
    kind = label(piece, "type", "event") or ""
    if _ASIDE.search(kind) or _WHOLE.search(kind):
        return ""
    return _text(next(iter(_choices(piece)), None) or first(piece, *_TEXT_FIELDS), depth + 1)
