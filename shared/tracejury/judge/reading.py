"""Reading the judge's reply: what is unambiguous counts, and nothing is guessed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from tracejury.judge.request import JudgeRequest
from tracejury.scorers.base import Reply

_THINKING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.S)
_THINKING_ENDS = re.compile(r"</(?:think|thinking|reasoning)>")
_OBJECT = re.compile(r'\{\s*"')
_LABELLED = re.compile(
    r"(?:^|(?<=[.!?] ))[#*\- ]*(?:final )?(?:result|verdict|결과|판정)[* ]*:[*\"'` ]*(\w[\w ]*?)[*\"'`. ]*$",
    re.I | re.M,
)


def read_reply(text: str, request: JudgeRequest) -> Reply | None:
    """A verdict that also stands in the evidence is a quotation, and not the judge's own."""
    text = _after_thinking(text).strip()
    evidence = "\n".join(_texts(request.shown))
    if _OBJECT.search(text):
        planted = [*_objects(evidence, nested=True), *_objects(request.user, nested=True)]
        found = [own for own in _objects(text) if not any(_within(own, other) for other in planted)]
    elif labels := _LABELLED.findall(text):
        quoted = {label.lower() for label in _LABELLED.findall(evidence)}
        found = [{"rationale": text, "result": label} for label in labels]
        if quoted & {label.lower() for label in labels}:
            return None
    else:
        found = [{"result": text.strip("*\"'`")}]
    replies = []
    for fields in found:
        with suppress(ValidationError):
            replies.append(request.form.model_validate(fields))
    outcomes = {(each.status, each.value, each.label) for each in (reply.verdict() for reply in replies)}
    return replies[-1] if len(outcomes) == 1 else None


def _after_thinking(text: str) -> str:
    if _THINKING.match(text):
        return _THINKING.sub("", text)
    # Where the chat template opens the thoughts, the reply only closes them. A rationale may quote the tag.
    *thoughts, reply = _THINKING_ENDS.split(text)
    quoted = thoughts and any(_THINKING_ENDS.search(str(fields)) for fields in _objects(text))
    return text if quoted else reply


def _objects(text: str, nested: bool = False) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_fields)  # not strict: raw newlines in strings
    position = 0
    while start := _OBJECT.search(text, position):
        position = start.end()
        try:
            fields, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        yield fields
        if not nested:
            position = end


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key given twice with different values has no value."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key.lower(), value) != value:
            fields[key.lower()] = None
    return fields


def _within(part: dict[str, Any], whole: dict[str, Any]) -> bool:
    return all(key in whole and whole[key] == value for key, value in part.items())


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
