"""Chat transcripts: JSON Lines of {"id", "messages"}, the messages in OpenAI's chat format."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tracejury.errors import BadInput
from tracejury.formats.chat.message import Chat, label
from tracejury.formats.chat.reading import ROLES, read_message
from tracejury.formats.chat.turns import split_turns
from tracejury.turn import Turn

MAX_LINE_MB = 100
MAX_TURNS = 2000  # each turn holds all that came before it, so the work grows with the square
MAX_ID_LENGTH = 250
_SHAPE = 'each line must be one JSON object, {"id": ..., "messages": [...]}'
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class Transcript:
    id: str
    turns: list[Turn]  # empty when no question was answered


def turns_of(messages: Sequence[Any], conversation_id: str | None = None) -> list[Turn]:
    """Raises BadInput for an entry that is no chat message."""
    chats = [chat for number, each in enumerate(messages, 1) for chat in _read(number, each)]
    if (asked := sum(chat.role == "user" for chat in chats)) > MAX_TURNS:
        raise BadInput(f"it has {asked:,} user messages and the limit is {MAX_TURNS:,}: split it")
    return list(split_turns(chats, conversation_id))


def read_transcripts(
    path: Path | str, on_unanswered: Callable[[str], None] | None = None
) -> Iterator[Transcript]:
    """One line at a time, so a file of any length fits in memory.

    `on_unanswered` is told the id of each conversation that has no turn.
    """
    empty = True
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_MB * 2**20 + 1), ""), 1):
                try:
                    if line.strip():
                        empty = False
                        transcript = _transcript(line)
                        if on_unanswered and not transcript.turns:
                            on_unanswered(transcript.id)
                        yield transcript
                except BadInput as fault:
                    raise BadInput(f"{path}, line {number}: {fault}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text: save it as UTF-8 JSON Lines.") from None
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    if empty:
        raise BadInput(f"{path} is empty: {_SHAPE}.")


def _transcript(line: str) -> Transcript:
    if line.lstrip().startswith("["):
        raise BadInput(f"it starts a JSON list, but {_SHAPE} (`jq -c '.[]'` converts a list of them)")
    if len(line) > MAX_LINE_MB * 2**20:
        raise BadInput(f"it is longer than the limit of {MAX_LINE_MB} MB: split the conversation")
    record = _parsed(line)
    if not isinstance(record, dict):
        raise BadInput(f"it holds a bare value, but {_SHAPE}")
    fields = {key.strip().lower(): value for key, value in record.items()} | record
    if not isinstance(fields.get("messages"), list):
        raise BadInput(f'it has no list named "messages": {_SHAPE}')
    name = (label(fields, "id") or "").strip()
    if not name:
        raise BadInput('it has no "id": give each conversation a text or a whole number as its id')
    if len(name) > MAX_ID_LENGTH or "\0" in name:
        raise BadInput(f'its "id" must be plain text of at most {MAX_ID_LENGTH} characters')
    return Transcript(name, turns_of(fields["messages"], name))


def _parsed(line: str) -> Any:
    try:
        record = json.loads(line)
        if "\\ud" in line or "\\uD" in line:  # half an emoji, left by a logger that cut the text short
            record = json.loads(_HALF_CHARACTER.sub("\ufffd", json.dumps(record, ensure_ascii=False)))
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").lower()
        raise BadInput(f"it is not valid JSON ({cause} at character {error.pos + 1}): {_SHAPE}") from None
    except (RecursionError, ValueError):
        raise BadInput("it is nested too deeply, or holds a number with thousands of digits") from None
    return record


def _read(number: int, message: Any) -> list[Chat]:
    if (chats := read_message(message)) is not None:
        return chats
    if label(message, "type") == "reasoning":
        return []
    role = label(message, "role")
    if role is None:
        raise BadInput(f'message {number} is not an object with "role" and "content"')
    if role.strip().lower() in ROLES:
        raise BadInput(f'message {number} has no "content"')
    raise BadInput(f"message {number} has the role {role[:40]!r}: use system, user, assistant or tool")
