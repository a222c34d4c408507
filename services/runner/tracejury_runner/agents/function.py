"""An agent that is a Python function of the chat's messages."""

import importlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from tracejury.errors import BadInput, first_line
from tracejury.settings.spelling import nearest
from tracejury.threads import in_thread
from tracejury.turn import Turn
from tracejury_runner.agents.base import AgentFailed, AgentRefused, AgentRequest, Reply, Throttled
from tracejury_runner.agents.replies import reply_in, trace_id_in


class Function:
    """It may be async, may take `conversation_id` and `request_id`, and returns text, messages or a Turn."""

    def __init__(self, function: Callable[..., Any], identity: str) -> None:
        self._function, self.identity = function, identity
        try:
            signature = inspect.signature(function)
            self._ids = [name for name in ("conversation_id", "request_id") if name in signature.parameters]
            signature.bind([], **dict.fromkeys(self._ids))
        except (TypeError, ValueError):
            raise BadInput(f"The agent {identity} must be a function of one list of messages.") from None

    @classmethod
    def named(cls, where: str) -> "Function":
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
        return cls(getattr(module, name), f"{module.__file__}:{name}")

    async def sign_in(self) -> None:
        """Its credentials are its own business."""

    async def close(self) -> None:
        """It holds nothing."""

    async def ask(self, request: AgentRequest) -> Reply:
        known = {"conversation_id": request.conversation_id, "request_id": request.id}
        messages = [dict(each) for each in request.messages]  # agents append to what they are given
        try:
            result = await in_thread(self._function, messages, **{name: known[name] for name in self._ids})
            if inspect.isawaitable(result):
                result = await result
        except (Exception, SystemExit) as error:
            raise self._meaning(error) from None
        if not isinstance(result, Turn):
            body = _plain(result)
            return reply_in(body, trace_id=trace_id_in(body, {}, None))
        if not result.answer.strip():
            raise AgentFailed("its reply has no answer text")
        return Reply(result.answer, result.steps, result.usage)

    def _meaning(self, error: BaseException) -> Exception:
        """Model vendors' clients put the HTTP status on their errors."""
        status = getattr(error, "status_code", None)
        if status in (401, 403):
            return AgentRefused(
                f"The agent {self.identity} was refused (HTTP {status}): check its credentials."
            )
        if status == 429:
            return Throttled(None)
        transient = isinstance(error, ConnectionError | TimeoutError)
        return AgentFailed(f"it raised {type(error).__name__}: {first_line(error, 5000)}", transient)


def _plain(value: Any) -> Any:
    """Vendors' replies and frameworks' messages are pydantic models."""
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value
