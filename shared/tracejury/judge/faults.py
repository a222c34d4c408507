"""The ways in which asking the judge goes wrong."""

from enum import StrEnum
from typing import Literal

from tracejury.errors import Unavailable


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
