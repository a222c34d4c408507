import pytest

from tracejury.scorers.metric_scorers import measurements
from tracejury.settings import Settings
from tracejury.turn import Step, Turn, Usage


def measured(kinds=(), **fields):
    steps = tuple(Step(kind=kind, call_id=str(number)) for number, kind in enumerate(kinds))
    turn = Turn(question="?", answer=".", steps=steps, **fields)
    verdicts = {scorer.name: scorer.score(turn) for scorer in measurements(Settings())}
    assert {verdict.status for verdict in verdicts.values()} == {None}
    return {name: verdict.value for name, verdict in verdicts.items() if verdict.value is not None}


def test_a_full_trace_gives_all_five():
    usage = Usage(total_tokens=120, cost_usd=0.002)
    assert measured(["generation", "tool_call", "generation"], usage=usage, latency_ms=850) == {
        "latency_ms": 850,
        "total_tokens": 120,
        "cost_usd": 0.002,
        "tool_calls": 1,
        "llm_calls": 2,
    }


def test_a_trace_that_shows_nothing_inside_measures_nothing():
    assert measured(["response"], latency_ms=0, usage=Usage(total_tokens=0)) == {}


def test_no_tool_call_is_a_known_zero_only_when_the_model_was_traced():
    assert measured(["generation", "response"]) == {"tool_calls": 0, "llm_calls": 1}


def test_tool_spans_alone_leave_the_model_calls_unknown():
    assert measured(["tool_call"]) == {"tool_calls": 1}


@pytest.mark.parametrize(("output_tokens", "expected"), [(20, {"total_tokens": 120}), (None, {})])
def test_tokens_are_added_up_only_when_both_parts_are_known(output_tokens, expected):
    assert measured(usage=Usage(input_tokens=100, output_tokens=output_tokens)) == expected
