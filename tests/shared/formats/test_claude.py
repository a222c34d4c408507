"""The Claude Agent SDK. claude/ holds what recording/claude.py made."""

import json

import pytest

from tests.shared.formats import test_frameworks as recorded
from tests.shared.formats.test_adapters import ARGUMENTS, WITH_TOOL, summary
from tests.shared.formats.test_reader import read
from tests.shared.formats.test_samples import sample
from tests.support.traces import ANSWER, QUESTION, span

SOURCES = ["autolog", "openinference", "langsmith"]


@pytest.mark.parametrize("source", SOURCES)
def test_only_the_tool_of_a_sub_agent_is_evidence(source):
    turn = recorded.read(sample("claude", f"{source}.subagent"))
    assert (turn.question, turn.answer) == (recorded.QUESTION, recorded.ANSWER)
    uses = [(call.name, result.from_model) for call, result in turn.tool_uses]
    assert uses == [("Agent", True), ("mcp__desk__get_price", False)]


@pytest.mark.parametrize("source", SOURCES)
def test_a_run_that_was_stopped_at_a_tool_has_no_answer(source):
    assert recorded.read(sample("claude", f"{source}.stopped")).reason == "no_answer"


def request(root, told, reply, source="sdk", asks=False):
    logged = {"query_source": source, "response.has_tool_call": asks}
    return span("claude_code.llm_request", root, "LLM", told, reply, **logged)


def test_claude_codes_own_spans_are_read_without_their_headings_and_chores():
    root = span("claude_code.interaction", None, "AGENT", f"[USER PROMPT]\n{QUESTION}", ms=1000)
    first = request(root, f"[USER]\n{QUESTION}", "Let me look.", asks=True)
    assert read(root, first).reason == "no_answer"
    sides = f"[TOOL INPUT: get_price]\n{json.dumps(ARGUMENTS)}", "[TOOL RESULT: get_price]\n71500"
    later = [
        span("claude_code.tool", root, "TOOL", *sides, tool_name="get_price"),
        request(root, "[TOOL RESULT: toolu_1]\n71500", ANSWER),
        request(root, "[USER]\nWhat next?", "Buy some.", "prompt_suggestion"),
    ]
    assert summary(read(root, first, *later)) == WITH_TOOL


def test_claude_codes_usual_spans_are_skipped_with_what_to_turn_on():
    root = span("claude_code.interaction", None, "AGENT", QUESTION, ms=1000)
    assert "detailed tracing" in read(root, request(root, None, None)).detail
