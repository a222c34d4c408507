"""An agent that is a Python function of the chat's messages."""

import hashlib
import importlib
import inspect
import sys
from collections.abc import AsyncIterable, Callable, Iterator
from pathlib import Path
from typing import Any

import mlflow
from pydantic import BaseModel

from tracejury.errors import BadInput, first_line
from tracejury.formats import without_thinking
from tracejury.formats.chat.events import END, Event
from tracejury.settings.spelling import nearest
from tracejury.threads import in_thread
from tracejury.turn import Turn
from tracejury_runner.agents.base import REQUEST_KEY, AgentFailed, AgentRequest, Reply
from tracejury_runner.agents.raised import meaning_of
from tracejury_runner.agents.replies import at, reply_in, trace_id_in
from tracejury_runner.agents.streams import events_in, streamed_reply


class Function:
    """It may be async or a generator, take `conversation_id` and `request_id`, and return a Turn."""

    def __init__(self, function: Callable[..., Any], identity: str, answer_path: str | None = None) -> None:
        self._function, self._name, self._answer_path = function, identity, answer_path
        self.identity = identity + _source_hash(function)  # an edited agent does not resume the old one's run
        try:
            signature = inspect.signature(function)
            self._ids = [name for name in ("conversation_id", "request_id") if name in signature.parameters]
            signature.bind([], **dict.fromkeys(self._ids))
        except (TypeError, ValueError):
            raise BadInput(f"The agent {identity} must be a function of one list of messages.") from None

    @classmethod
    def named(cls, where: str, answer_path: str | None = None) -> "Function":
        place, _, name = where.rpartition(":")
        if not place or not name.isidentifier():
            raise BadInput(f"agent_callable: write {where!r} as file.py:function or module:function.")
        folder = Path.cwd()
        if place.endswith(".py"):
            if not (path := Path(place).expanduser().absolute()).is_file():
                raise BadInput(f"The agent {where} cannot be loaded: there is no file {path}.")
            folder, place = path.parent, path.stem
        sys.path.insert(0, str(folder))
        try:
            module = importlib.import_module(place)
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {first_line(error)}"
            raise BadInput(f"The agent {where} cannot be loaded: {cause}.") from None
        if not hasattr(module, name):
            raise BadInput(
                f"The agent {where} cannot be loaded: {module!r} has no {name!r}.{nearest(name, dir(module))}"
            )
        return cls(getattr(module, name), f"{module.__file__}:{name}", answer_path)

    async def sign_in(self) -> None:
        """Its credentials are its own business."""

    async def close(self) -> None:
        """It holds nothing."""

    async def ask(self, request: AgentRequest) -> Reply:
        known = {"conversation_id": request.conversation_id, "request_id": request.id}
        messages = [dict(each) for each in request.messages]  # agents append to what they are given
        try:
            # By this its traces are known for ours, whichever user or session they name.
            with mlflow.tracing.context(metadata={REQUEST_KEY: request.id}):
                result = await in_thread(self._function, messages, **{key: known[key] for key in self._ids})
                if inspect.isawaitable(result):
                    result = await result
                pieces = await _drained(result)
        except (Exception, SystemExit) as error:
            raise meaning_of(error, self._name) from None
        if pieces is not None:
            return self._streamed(pieces)
        if not isinstance(result, Turn):
            body = _plain(result)
            path = self._answer_path if at(body, self._answer_path or "") is not None else None
            return reply_in(body, path, trace_id_in(body, {}, None))
        if not (answer := without_thinking(result.answer)).strip():
            raise AgentFailed("its reply has no answer text")
        return Reply(answer, result.steps, result.usage)

    def _streamed(self, pieces: list[Any]) -> Reply:
        """A web framework's handler yields the lines of server-sent events, and others their pieces."""
        if all(isinstance(each, bytes) for each in pieces):
            pieces = [b"".join(pieces).decode(errors="replace")]
        if all(isinstance(each, str) for each in pieces):
            text = "".join(pieces)
            if (events := events_in(text, "")) is None:
                return reply_in(text)
        else:
            events = [*map(Event, _plain(pieces)), END]
        return streamed_reply(events, self._answer_path, None)


def _source_hash(function: Callable[..., Any]) -> str:
    try:
        return hashlib.sha256(Path(inspect.getfile(inspect.unwrap(function))).read_bytes()).hexdigest()
    except (TypeError, OSError):  # it has no file
        return ""


async def _drained(result: Any) -> list[Any] | None:
    """The pieces of a generator or a vendor's stream. None for a whole reply."""
    if isinstance(result, AsyncIterable):
        return [each async for each in result]
    return await in_thread(list, result) if isinstance(result, Iterator) else None


def _plain(value: Any) -> Any:
    """Vendors' replies and frameworks' messages are pydantic models."""
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value
