"""Chat transcripts in a file: conversations with messages in any format that `chat.reading` knows."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tracejury.errors import BadInput
from tracejury.formats.chat.message import Chat, decoded, first, label
from tracejury.formats.chat.reading import ROLES, read_message, system_in
from tracejury.formats.chat.turns import split_turns
from tracejury.formats.files import SHAPE, values_in
from tracejury.formats.supplied import definitions_in, with_supplied
from tracejury.turn import Turn

MAX_TURNS = 2000  # each turn holds all that came before it
MAX_ID_LENGTH = 250
PROMPT_FIELD = "system field"  # names a system prompt that stands beside the messages, and not among them
_MESSAGES = ("messages", "conversations", "conversation", "contents")
_CONTINUES = ("previous_response_id", "previous_interaction_id", "cached_content")  # kept by the provider
_IDS = ("id", "conversation_id", "session_id", "thread_id", "chat_id")


@dataclass(frozen=True)
class Transcript:
    id: str
    turns: list[Turn]  # empty when no question was answered
    unread: Counter[str] = field(default_factory=Counter)  # the parts that were not understood, by type
    skipped: str | None = None  # of an exported trace: why it gives no turn
    tags: dict[str, str] = field(default_factory=dict)


@dataclass
class Gaps:
    """What a file holds that is not scored."""

    unanswered: int = 0  # conversations without a single turn
    example: str | None = None  # why the first such trace has none
    unread: Counter[str] = field(default_factory=Counter)
    first_unread: str | None = None  # the conversation's id

    def add(self, transcript: Transcript) -> None:
        self.unanswered += not transcript.turns
        self.example = self.example or transcript.skipped
        self.unread += transcript.unread
        self.first_unread = self.first_unread or (transcript.id if transcript.unread else None)

    @property
    def unread_note(self) -> str | None:
        kinds = ", ".join(f"{kind[:40]!r} ({count:,})" for kind, count in self.unread.most_common(10))
        where = f", first in conversation {self.first_unread}" if self.first_unread else ""
        effect = "Scorers do not see them, so figures that they might support are not failed."
        return (
            f"Message parts of these types were not understood: {kinds}{where}. {effect}" if kinds else None
        )


def transcript_of(messages: Sequence[Any], conversation_id: str | None = None) -> Transcript:
    """Raises BadInput for an entry that is no chat message."""
    chats = [chat for number, each in enumerate(messages, 1) for chat in _read(number, each)]
    return _transcript(chats, conversation_id)


def turns_of(messages: Sequence[Any], conversation_id: str | None = None) -> list[Turn]:
    return transcript_of(messages, conversation_id).turns


def read_transcripts(
    path: Path | str, gaps: Gaps | None = None, read_trace: Callable[[Any], Transcript] | None = None
) -> Iterator[Transcript]:
    """`gaps` is filled on the way. Without `read_trace`, a trace that MLflow exported is refused."""
    for position, (place, record) in enumerate(_records(path), 1):
        try:
            if not (first(record, "info") and first(first(record, "data"), "spans") is not None):
                transcript = _conversation(record, position)
            elif read_trace:
                transcript = read_trace(record)
            else:
                raise BadInput("it is an MLflow trace, not a transcript: `tracejury check` scores it")
        except BadInput as fault:
            raise BadInput(f"{path}, {place}: {str(fault).removesuffix('.')}.") from None
        if gaps is not None:
            gaps.add(transcript)
        yield transcript


def _records(path: Path | str) -> Iterator[tuple[str, Any]]:
    """A list holds conversations, or the messages of one."""
    for line, value in values_in(path):
        value = first(value, "traces") if isinstance(first(value, "traces"), list) else value
        if not isinstance(value, list):
            yield f"line {line}", value
        elif value and first(value[0], "role", "from", "type") and not first(value[0], *_MESSAGES):
            yield f"line {line}", {"messages": value}
        else:
            for number, item in enumerate(map(decoded, value), 1):  # `to_json()` gives a text
                yield f"item {number} of the list", {"messages": item} if isinstance(item, list) else item


def _conversation(record: Any, position: int) -> Transcript:
    if not isinstance(record, dict):
        raise BadInput(f"it holds a bare value, but {SHAPE}")
    fields = {key.strip().lower(): value for key, value in record.items()} | record
    lists = ((key, decoded(fields.get(key))) for key in _MESSAGES)
    key, messages = next(((key, each) for key, each in lists if isinstance(each, list)), ("", None))
    if "resourcespans" in fields:
        raise BadInput(
            "it holds OpenTelemetry spans: post it to MLflow's /v1/traces, and use `tracejury run`"
        )
    if messages is None:
        raise BadInput(f'it has no list named "messages": {SHAPE}')
    if key == "contents":  # Gemini's user needs no role
        messages = [{"role": "user", **each} if isinstance(each, dict) else each for each in messages]
    chats = [chat for number, each in enumerate(messages, 1) for chat in _read(number, each)]
    if not any(chat.role == "system" for chat in chats):
        chats = [replace(chat, name=PROMPT_FIELD) for chat in system_in(fields)] + chats
    name = (label(fields, *_IDS) or "").strip() or _made_id(position, chats)
    if len(name) > MAX_ID_LENGTH or "\0" in name:
        raise BadInput(f'its "id" must be plain text of at most {MAX_ID_LENGTH} characters')
    transcript = replace(_transcript(chats, name, definitions_in(fields)), tags=_tags(fields))
    if any(map(fields.get, _CONTINUES)):
        turns = [turn.model_copy(update={"history_missing": True}) for turn in transcript.turns]
        return replace(transcript, turns=turns)
    return transcript


def _tags(fields: dict[str, Any]) -> dict[str, str]:
    """The plain values of `model`, `metadata` and `tags`. Those fields may hold anything else too."""
    places = ({"model": fields.get("model")}, *(decoded(fields.get(each)) for each in ("metadata", "tags")))
    given = (pair for place in places if isinstance(place, dict) for pair in place.items())
    return {
        str(name).strip(): value if isinstance(value, str) else json.dumps(value)
        for name, value in given
        if isinstance(value, str | int | float)
    }


def _made_id(position: int, chats: list[Chat]) -> str:
    """It says where the conversation stands, differs from file to file, and lasts as the file grows."""
    opening = [next((chat.text for chat in chats if chat.role == role), "") for role in ("user", "assistant")]
    return f"chat-{position}-{hashlib.sha256(repr(opening).encode()).hexdigest()[:6]}"


def _transcript(chats: list[Chat], name: str | None, tools: Sequence[Any] = ()) -> Transcript:
    if (asked := sum(chat.role == "user" for chat in chats)) > MAX_TURNS:
        raise BadInput(f"it has {asked:,} user messages and the limit is {MAX_TURNS:,}: split it")
    unread = Counter(kind for chat in chats for kind in chat.unread)
    turns = [
        turn.model_copy(update={"steps": with_supplied(turn.steps, tools)}) if tools else turn
        for turn in split_turns(chats, name)
    ]
    return Transcript(name or "", turns, unread)


def _read(number: int, message: Any) -> list[Chat]:
    if (chats := read_message(message)) is not None:
        return chats
    if label(message, "type") == "reasoning":
        return []
    role = label(message, "role", "from")
    if role is None:
        raise BadInput(f'message {number} is not an object with "role" and "content"')
    if role.strip().lower() in ROLES:
        raise BadInput(f'message {number} has no "content"')
    raise BadInput(f"message {number} has the role {role[:40]!r}: use system, user, assistant or tool")
