"""Server-sent events, as agents' servers really write them."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from tracejury.formats.chat.message import decoded, label

_UNNAMED = "message"  # as the standard has it
_LAST_DATA = re.compile(r"\[(?:done|end|eof)\]", re.IGNORECASE)
_LAST_EVENT = re.compile(r"(?:stream[ _-])?(?:done|end(?:ed)?|closed?|finish(?:ed)?|completed?)", re.I)


class Event(NamedTuple):
    data: Any
    name: str = _UNNAMED

    @property
    def kind(self) -> str:
        return label(self.data, "type", "event") or self.name


END = Event(None, "done")  # however the server says that no more will come


def server_events(stream: str) -> list[Event]:
    events = []
    for block in re.sub(r"\r\n?", "\n", stream).split("\n\n"):
        fields = [line.partition(":")[::2] for line in block.split("\n")]
        name = next((value.strip() for field, value in fields if field == "event"), "") or _UNNAMED
        lines = [value.removeprefix(" ") for field, value in fields if field == "data"]
        # Some servers leave out the empty line between events.
        apart = all(isinstance(decoded(line), dict) or _LAST_DATA.fullmatch(line) for line in lines)
        events += [event_of(data, name) for data in (lines if apart else ["\n".join(lines)])]
    return events


def event_of(data: str, name: str = _UNNAMED) -> Event:
    """A token such as `48` is text, although it is valid JSON."""
    if _LAST_DATA.fullmatch(data) or (_LAST_EVENT.fullmatch(name) and _LAST_EVENT.fullmatch(data or name)):
        return END
    with suppress(ValueError, RecursionError):
        if data.startswith(("{", '"', "[{")):
            return Event(json.loads(data), name)
    return Event(data, name)
