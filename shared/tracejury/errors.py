"""Errors that a user sees as one sentence, without a traceback."""

from collections.abc import Iterator


class TracejuryError(Exception):
    """The message names the thing, the cause and the next step."""

    exit_code = 1


class BadInput(TracejuryError):
    """Wrong usage, settings or file content."""

    exit_code = 2


class Unavailable(TracejuryError):
    """A server is down or refuses us. The work is not at fault, so it waits and is never set aside."""


def first_line(error: BaseException, limit: int = 300) -> str:
    """A library's error, short enough to stand inside a sentence."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:limit]


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, then each one that led to it."""
    for _ in range(20):  # litellm's chains can be circular
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__
