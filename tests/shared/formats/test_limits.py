"""Attributes that an exporter cut at a length limit."""

import json

import pytest

from tests.shared.formats.test_adapters import genai
from tests.shared.formats.test_reader import read, said, user
from tests.support.traces import ANSWER, QUESTION, span

LONG = "The fee depends on the account and on the market where you trade " * 20


def logged(name, parent, kind, given, returned):
    sides = {"input.value": given, "output.value": returned}
    return span(name, parent, **{"openinference.span.kind": kind, **sides})


@pytest.mark.parametrize("sides", [(QUESTION, LONG[:1024]), (LONG[:500], ANSWER)])
def test_a_question_or_an_answer_that_ends_at_the_limit_is_skipped_with_the_cause(sides):
    assert "cut short" in read(logged("agent", None, "AGENT", *sides)).detail


def test_an_odd_limit_is_known_by_the_json_that_it_cut():
    root = logged("agent", None, "AGENT", QUESTION, LONG[:333])
    assert read(root).answer == LONG[:333]
    tool = logged("fees", root, "TOOL", "{}", json.dumps({"text": LONG})[:333])
    assert "cut short" in read(root, tool).detail


@pytest.mark.parametrize(("size", "is_cut"), [(1000, True), (999, False)])
def test_a_tools_reply_that_was_cut_says_that_evidence_is_missing(size, is_cut):
    root = logged("agent", None, "AGENT", QUESTION, ANSWER)
    assert read(root, logged("fees", root, "TOOL", "{}", LONG[:size])).history_missing is is_cut


def test_a_later_call_is_not_the_conversation_when_the_first_lost_its_request():
    root = span("handle", ms=1000)
    first = genai("chat", root, "chat", '[{"role": "us', [said()])
    assert (
        "cut short"
        in read(root, first, genai("chat", root, "chat", [user("Go on")], [said("Noted.")])).detail
    )
