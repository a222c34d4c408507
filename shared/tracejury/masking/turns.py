"""Reads a whole turn once, to learn which of its values are personal and which are published."""

import json
import weakref
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tracejury.masking.fields import Field, reply_of
from tracejury.masking.known import Known, best
from tracejury.masking.replies import asked_for, in_reply
from tracejury.masking.sensitive import Certainty, SensitiveValue
from tracejury.masking.values import NO_FIELD, sightings
from tracejury.turn import Message, Turn

_NAMES_LOOKED_UP = 30


@dataclass
class _Reading:
    given: dict[str, SensitiveValue] = field(default_factory=dict)  # by the user, the prompt or a tool
    written: dict[str, SensitiveValue] = field(default_factory=dict)  # by the model
    public_replies: list[Any] = field(default_factory=list)
    has_other_replies: bool = False
    request: str = ""  # the agent's last message

    def copy(self) -> "_Reading":
        return _Reading(
            dict(self.given),
            dict(self.written),
            list(self.public_replies),
            self.has_other_replies,
            self.request,
        )

    def message(self, message: Message) -> None:
        if message.role == "tool":
            self.reply(message.content, reply_of(message.name or ""))
        elif message.role == "assistant":
            best(_found(message.content), self.written)
            self.request = message.content
        elif message.role == "user":
            self.question(message.content)
        else:
            best(_found(message.content), self.given)

    def question(self, text: str) -> None:
        best(_found(text), self.given)
        if asked := asked_for(self.request):
            best(in_reply(text, asked), self.given)
        self.request = ""

    def reply(self, content: Any, source: Field) -> None:
        best(_found(content, source), self.given)
        if source.owner == "public":
            self.public_replies.append(content)
        else:
            self.has_other_replies = True

    def known(self) -> Known:
        values = dict(self.given)
        # After nothing but searches and maps, an address that only the model gives is a place's.
        about_places = bool(self.public_replies) and not self.has_other_replies
        for each in self.written.values():
            if each.identity not in values and about_places and each.kind != "name" and not each.certainty:
                values[each.identity] = _published(each)
            elif each.identity not in values or each.certainty == Certainty.SURE:
                best([each], values)  # the model's wording cannot publish what it was given
        names = [each for each in values.values() if each.kind == "name" and not each.certainty]
        if names and self.public_replies:
            public = "\n".join(map(_as_text, self.public_replies)).lower()
            for name in names[:_NAMES_LOOKED_UP]:
                if name.identity in public or json.dumps(name.identity)[1:-1] in public:
                    values[name.identity] = _published(name)
        return Known(values)


_by_turn: dict[int, Known] = {}
# The turns of a long conversation share their history, which is then read once and not once for each.
_histories: deque[tuple[tuple[Message, ...], _Reading]] = deque(maxlen=8)
_LONG_HISTORY = 20


def known_in(turn: Turn) -> Known:
    """What the turn shows to be personal. It is worked out once, and kept for as long as the turn is."""
    if (known := _by_turn.get(id(turn))) is None:
        known = _by_turn[id(turn)] = _read(turn)
        weakref.finalize(turn, _by_turn.pop, id(turn), None)
    return known


def _read(turn: Turn) -> Known:
    reading = _after(turn.history)
    reading.question(turn.question)
    for step in turn.steps:
        if step.kind in ("tool_result", "citation"):
            reading.reply(step.content, reply_of(step.name, step.retrieval or step.kind == "citation"))
        elif step.kind == "tool_call":  # looking an address up on a map does not publish it
            source = reply_of(step.name)
            best(_found(step.content, source if source.owner == "person" else NO_FIELD), reading.written)
        else:
            best(_found(step.content), reading.written)
        best(_found(step.error), reading.given)
    best(_found(turn.answer), reading.written)
    tags = {name: value for name, value in turn.tags.items() if not name.startswith("mlflow.")}
    expected = turn.expectations and turn.expectations.model_dump()
    best(_found([tags, {"user": turn.user}, expected]), reading.given)
    return reading.known()


def _after(history: tuple[Message, ...]) -> _Reading:
    begun = (each for each in reversed(list(_histories)) if history[: len(each[0])] == each[0])
    done, reading = next(begun, ((), _Reading()))
    reading = reading.copy()
    for message in history[len(done) :]:
        reading.message(message)
    if len(history) >= _LONG_HISTORY:
        _histories.append((history, reading.copy()))
    return reading


def _found(value: Any, source: Field = NO_FIELD) -> Iterable[SensitiveValue]:
    return [finding for finding, _, _ in sightings(value, source)] if value else ()


def _published(value: SensitiveValue) -> SensitiveValue:
    return value._replace(certainty=Certainty.PUBLISHED)


def _as_text(reply: Any) -> str:
    try:
        return str(reply)
    except RecursionError:
        return ""
