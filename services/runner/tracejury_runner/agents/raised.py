"""What an exception from a Python agent means: its model's refusal or rate limit, or a failure of its own."""

import re
from collections.abc import Iterator

import httpx

from tracejury.errors import first_line
from tracejury.formats.chat.message import first
from tracejury.retry_after import seconds_to_wait
from tracejury_runner.agents.base import AgentFailed, AgentRefused, Throttled

# AutoGen's teams keep only the text of an error: "RateLimitError: Error code: 429 - ...".
_QUOTED_STATUS = re.compile(r"(?:\w+: )+(?:Error code: |(?:Client|Server) error ')([45]\d\d)\b")
_NO_CONNECTION = ("APIConnectionError", "APITimeoutError")  # as model vendors' clients name them


def meaning_of(error: BaseException, agent: str) -> Exception:
    """The same as the HTTP status behind it would mean from an agent's endpoint."""
    chain = list(_chain(error, set()))
    status, source = next(((found, each) for each in chain if (found := _status(each))), (0, error))
    if status in (401, 403):
        return AgentRefused(f"The agent {agent} was refused (HTTP {status}): check its credentials.")
    if status == 429:
        headers = getattr(getattr(source, "response", source), "headers", None)
        return Throttled(seconds_to_wait(headers.get("retry-after") if headers else None))
    transient = status >= 500 or status == 408 or any(map(_is_lost_connection, chain))
    return AgentFailed(f"it raised {type(error).__name__}: {first_line(error, 5000)}", transient)


def _chain(error: BaseException | None, seen: set[int]) -> Iterator[BaseException]:
    """The error, and those that frameworks have wrapped in it."""
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    yield error
    cause = error.__cause__ if error.__suppress_context__ else error.__context__
    for each in (*(error.exceptions if isinstance(error, BaseExceptionGroup) else ()), cause):
        yield from _chain(each, seen)


def _status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    places = [getattr(each, name, None) for each in (error, response) for name in ("status_code", "status")]
    places += [getattr(error, "code", None), first(first(response, "ResponseMetadata"), "HTTPStatusCode")]
    if quoted := _QUOTED_STATUS.match(str(error)):
        places.append(int(quoted[1]))
    return next((int(each) for each in places if isinstance(each, int) and 400 <= each < 600), None)


def _is_lost_connection(error: BaseException) -> bool:
    named = type(error).__name__ in _NO_CONNECTION or str(error).startswith(_NO_CONNECTION)
    return named or isinstance(error, ConnectionError | TimeoutError | httpx.TransportError)
