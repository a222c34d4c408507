"""The ways in which asking the judge goes wrong, and which of them a provider's error means.

litellm's exception types are not enough: it reports a refused connection or a missing key as a server error,
an empty account as a rate limit, and "too long" as a plain 400 unless it knows the wording.
"""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Literal

from tracejury.errors import Unavailable, causes
from tracejury.retry_after import seconds_to_wait


class JudgeUnavailable(Unavailable):
    """No request would be answered before `retry_at`, in seconds since the epoch."""

    def __init__(
        self, message: str, retry_at: float, status: Literal["unavailable", "budget_spent"] = "unavailable"
    ) -> None:
        super().__init__(message)
        self.retry_at = retry_at
        self.status = status


class Cause(StrEnum):
    # Every request would fail alike.
    CREDENTIALS = "credentials"
    UNKNOWN_MODEL = "unknown_model"
    QUOTA = "quota"
    # Worth sending again.
    UNREACHABLE = "unreachable"
    SERVER_ERROR = "server_error"
    THROTTLED = "throttled"
    # Worth sending again once it is changed.
    TOO_LONG = "too_long"
    PARAMETER = "parameter"
    # This request is lost.
    TIMEOUT = "timeout"
    FORBIDDEN = "forbidden"  # a key without rights, or a firewall that dislikes one text
    REJECTED = "rejected"
    FILTERED = "filtered"


class Fault(Exception):
    """One request failed. The message is the provider's, without credentials."""

    def __init__(self, cause: Cause, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.cause = cause
        self.retry_after = retry_after


_BY_WORDING = {
    Cause.QUOTA: (
        r"insufficient[_ ](quota|balance|credits)|credit balance|budget has been exceeded"
        # Gemini says so of a minute's quota too.
        r"|exceeded your current quota(?=.*per ?day|(?!.*(per ?minute|retry in|retryDelay)))"
    ),
    Cause.TOO_LONG: (
        r"context[_ ](length|window|size|limit)|too many input tokens|token count .*exceeds"
        r"|(input|prompt|request|messages?|string)\W* (is |was )?too l(ong|arge)"
    ),
    Cause.CREDENTIALS: (
        r"missing (\w+ )?(credentials|api[_ ]key)|api[_ ]key.{0,30}(not valid|must be set|invalid)"
        r"|unable to locate credentials|security token.{0,40}(invalid|expired)"
    ),
    Cause.UNKNOWN_MODEL: (
        r"model_not_found|(invalid|unknown) model|model identifier is invalid"
        r"|model.{0,80}(does not exist|not found)|inference profile"
    ),
    Cause.FILTERED: r"content[_ ]?(policy|filter|management)",
}
_BY_STATUS = {
    401: Cause.CREDENTIALS,
    402: Cause.QUOTA,
    403: Cause.FORBIDDEN,
    404: Cause.UNKNOWN_MODEL,
    413: Cause.TOO_LONG,
    429: Cause.THROTTLED,
    503: Cause.UNREACHABLE,
}
_PARAMETER_WORDS = {
    "response_format": r"response[_ ]format|json[_ ]schema|structured output|tool[_ ]choice|tool ?use",
    "temperature": r"temperature",
    "max_tokens": r"max_tokens",
    "max_completion_tokens": r"max_(completion_)?tokens",
    "reasoning_effort": r"reasoning[_ .]effort",
    "num_ctx": r"num_ctx",
}
_NO_ROOM_TO_REPLY = re.compile(
    r"max_(completion_)?tokens\W* is too large|\d (in the completion|output tokens)"
)
_STATED_WAIT = re.compile(r"(?:retryDelay\W+|(?:retry|try again) (?:in|after) )(\d+(?:\.\d+)?) ?(ms|s)", re.I)
_PREFIXES = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception)\s*[:-]\s*)+")
_TLS_OBJECT = re.compile(r" ssl:(<[^>]*>|\w+)")  # aiohttp prints its SSLContext


def diagnose(error: Exception) -> tuple[Cause, str, float | None]:
    """The cause, the provider's words, and the seconds that it asks us to wait."""
    message = _PREFIXES.sub("", " ".join(str(error).partition("Traceback (most")[0].split()))
    message = message or type(error).__name__
    for link in causes(error):
        if isinstance(link, OSError):
            return Cause.UNREACHABLE, _TLS_OBJECT.sub("", str(link) or message), None
    if type(error).__name__ == "ContextWindowExceededError":
        return Cause.TOO_LONG, message, None
    if any(getattr(link, "status_code", None) == 424 for link in causes(error)):
        return Cause.SERVER_ERROR, message, None  # Bedrock's model failed; litellm calls it a bad request
    status = getattr(error, "status_code", None) or 500
    if status == 400 and re.search(r"too (long|large)", message) and "max_" not in message:
        return Cause.TOO_LONG, message, None
    for cause, wording in _BY_WORDING.items():
        if re.search(wording, message, re.I):
            return cause, message, None
    otherwise = Cause.SERVER_ERROR if status >= 500 or status in (408, 409) else Cause.REJECTED
    return _BY_STATUS.get(status, otherwise), message, _retry_after(error, message)


def refused_parameter(message: str, sent: Iterable[str]) -> str | None:
    """Which of our optional parameters a 400 complains of."""
    return next((name for name in sent if re.search(_PARAMETER_WORDS[name], message, re.I)), None)


def window_without_room(message: str) -> int | None:
    """The window that a server states when our limit on the reply does not fit beside the prompt."""
    stated = re.search(r"maximum context length is (\d+)", message)
    return int(stated[1]) if stated and _NO_ROOM_TO_REPLY.search(message) else None


def _retry_after(error: Exception, message: str) -> float | None:
    for link in causes(error):
        headers = getattr(link, "litellm_response_headers", None) or getattr(
            getattr(link, "response", None), "headers", None
        )
        if value := (headers or {}).get("retry-after"):
            return seconds_to_wait(value)
    stated = _STATED_WAIT.search(message)  # Gemini has no header
    return float(stated[1]) / (1000 if stated[2] == "ms" else 1) if stated else None
