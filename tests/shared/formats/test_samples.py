"""Every file of frameworks/ and of kinds/.

frameworks/ holds what recording/ made: real frameworks, each running the same agent, in a file named
`source.scenario.json`. kinds/ holds small written traces, one for each kind of misreading, with their
model-labelled results in kinds.json.
"""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.shared.formats.test_frameworks import ANSWER, QUESTION, SYSTEM, read, spoiled, values
from tests.support.traces import in_memory
from tracejury.formats import NoTurn
from tracejury.formats.chat.message import as_text
from tracejury.tracking.trace import Span

HERE = Path(__file__).parent
RECORDED = sorted(path.stem for path in (HERE / "frameworks").iterdir())
KINDS = json.loads((HERE / "kinds.json").read_text())
# For each scenario: the model calls, and the tools whose replies are only a model's words.
SCENARIOS = {
    **dict.fromkeys(("tool", "later", "object", "continued"), (2, 0)),
    **dict.fromkeys(("resumed", "direct", "retrieval"), (1, 0)),
    "team": (3, 0),
    "handoff": (3, 1),
    "subagent": (4, 1),
}
# What these instrumentations do not record.
NO_MODEL_CALLS = ("smolagents-autolog.tool", "crewai-autolog.tool")
TOKENS = {"llamaindex-autolog.tool": None, "beeai-2025-react.tool": 120, **dict.fromkeys(NO_MODEL_CALLS)}
TOOL_NAMES = {
    "smolagents-autolog.tool": "SimpleTool",
    "llamaindex-openinference.retrieval": "SummaryIndexRetriever.retrieve",
}


@cache
def sample(folder, name):
    return trace_of((HERE / folder / f"{name}.json").read_text(encoding="utf-8"))


def trace_of(text):
    stored = json.loads(text)
    spans = [Span(**{**each, "parent_id": each.get("parent_id")}) for each in stored["spans"]]
    return in_memory(spans, metadata=stored["metadata"])


@pytest.mark.parametrize("name", [each for each in RECORDED if not each.endswith((".paused", ".silent"))])
def test_every_framework_gives_the_same_turn_without_settings(name):
    turn, scenario = read(sample("frameworks", name)), name.partition(".")[2]
    calls, retold = SCENARIOS[scenario]
    answer = '{"ticker": "005930", "price": 71500}' if scenario == "object" else ANSWER
    assert (turn.question, turn.answer.strip()) == (QUESTION, answer)

    uses = [use for use in turn.tool_uses if use.call.name != "final_answer"]
    [(call, result)] = [use for use in uses if not use.result.from_model]
    assert (call.name, len(uses) - 1) == (TOOL_NAMES.get(name, "get_price"), retold)
    assert call.content == (QUESTION if scenario == "retrieval" else {"ticker": "005930"})
    assert "71500" in as_text(result.content).replace(",", "")
    assert all(use.result.from_model for use in turn.tool_uses if use.call.name == "final_answer")

    generations = sum(step.kind == "generation" for step in turn.steps)
    assert generations == (0 if name in NO_MODEL_CALLS else calls)
    assert turn.usage.total_tokens == TOKENS.get(name, 120 * calls)
    earlier = [each.content for each in turn.history if each.role != "system"]
    assert earlier == (["안녕", "안녕하세요."] if scenario == "later" else [])
    assert turn.history_missing == (scenario == "continued")


@pytest.mark.parametrize("name", [each for each in RECORDED if each.endswith(".later")])
def test_the_system_prompt_is_read_once_wherever_a_framework_keeps_it(name):
    history = read(sample("frameworks", name)).history
    assert [SYSTEM.content in each.content for each in history] == [True, False, False]


def test_a_graph_that_waits_for_approval_has_no_answer_and_has_not_crashed():
    skip = read(sample("frameworks", "langgraph-autolog.paused"))
    [(call, result)] = skip.partial.tool_uses
    assert (skip.reason, skip.crash, call.name, result) == ("no_answer", None, "get_price", None)
    assert (skip.partial.question, skip.partial.usage.total_tokens) == (QUESTION, 120)


def test_spans_without_content_are_skipped_with_that_cause():
    assert "capture of message content" in read(sample("frameworks", "google-adk-otel.silent")).detail


@pytest.mark.parametrize("name", RECORDED)
def test_no_moment_of_a_running_trace_gives_a_wrong_answer(name):
    trace = sample("frameworks", name)
    ended, whole = sorted(trace.spans, key=lambda span: span.end_ns), read(trace)
    for count in range(1, len(ended)):
        found = read(replace(trace, spans=tuple(ended[:count])))
        assert isinstance(found, NoTurn) or found.answer.strip() == whole.answer.strip(), ended[
            count - 1
        ].name


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_of_trace_is_read_rightly(name):
    assert_read_as(read(sample("kinds", name)), KINDS[name])


def assert_read_as(turn, expected):
    results = [use.result for use in turn.tool_uses if use.result]
    found = {
        "tools": [use.call.name for use in turn.tool_uses],
        "n_tools": len(turn.tool_uses),
        "llm": sum(step.kind == "generation" for step in turn.steps),
        "tokens": turn.usage.total_tokens,
        "failed": [each.name for each in results if each.error],
        "history_missing": turn.history_missing,
    }
    assert turn.question.startswith(expected.get("q", ""))
    assert expected.get("q_has", "") in turn.question
    assert turn.answer.startswith(expected.get("a", ""))
    assert expected.get("a_has", "") in turn.answer
    assert expected.get("evidence", "") in as_text([each.content for each in results])
    assert [each.name for each in results if each.from_model] == expected.get("from_model", [])
    assert {key: expected.get(key, value) for key, value in found.items()} == found


@settings(max_examples=100)
@given(
    st.sampled_from([*(("frameworks", each) for each in RECORDED), *(("kinds", each) for each in KINDS)]),
    st.randoms(use_true_random=True),
    values,
)
def test_no_adapter_raises_on_odd_content(which, rng, junk):
    trace = sample(*which)
    spans = [
        replace(span, attributes={**span.attributes, **_one_spoiled(span, rng, junk)}) for span in trace.spans
    ]
    found = read(replace(trace, spans=tuple(spans)))
    assert isinstance(found, NoTurn) or found.answer.strip()


def _one_spoiled(span, rng, junk):
    keys = rng.sample(list(span.attributes), min(3, len(span.attributes)))
    return {key: spoiled(span.attributes[key], rng, junk) for key in keys}
