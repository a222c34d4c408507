from dataclasses import replace

import pytest

from tests.support.traces import in_memory, span
from tracejury.formats import Reader
from tracejury.formats.crashes import Crash
from tracejury.settings.extraction import ExtractionSettings


def crash(*spans):
    return Reader(ExtractionSettings()).read(in_memory(spans)).crash


def agent(error=None):
    return span("agent", None, "AGENT", {"user_input": "Price?"}, ms=1000, error=error)


@pytest.mark.parametrize(
    ("status", "error_type", "message"),
    [
        ("httpx.ReadTimeout: no reply", "ReadTimeout", "no reply"),
        ("ValueError('no such stock')Traceback (most recent call last): ...", "ValueError", "no such stock"),
        ("Recursion limit of 25 reached: stop", None, "Recursion limit of 25 reached: stop"),
        ("the span ended in an error", None, None),
    ],
)
def test_type_and_message_are_told_apart_in_a_spans_status(status, error_type, message):
    assert crash(agent(status)) == Crash(error_type, message, "agent", "agent")


def test_a_wrapped_exception_is_traced_to_the_step_that_raised_it():
    event = {"exception.type": "RunFailed", "exception.stacktrace": "KeyError: 'price'\nRunFailed"}
    root = replace(agent("the run failed"), events=(("exception", event),))
    steps = [
        span(name, root, "TOOL", error=error) for name, error in (("a", "KeyError: 'price'"), ("b", "busy"))
    ]
    assert crash(root, *steps) == Crash("KeyError", "'price'", "a", "tool")


def test_an_error_that_was_swallowed_is_a_crash_only_if_nothing_followed_it():
    root = agent()
    failed = span("get_price", root, "TOOL", error="Timeout: slow")
    assert crash(root, failed) == Crash("Timeout", "slow", "get_price", "tool")
    assert crash(root, failed, span("think", root, "LLM")) is None
