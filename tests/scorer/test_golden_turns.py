from types import SimpleNamespace

from tests.support.traces import in_memory, make_turn
from tracejury.formats import NoTurn
from tracejury_scorer.golden_turns import golden_turn


def test_a_golden_turn_says_which_trace_it_is_even_if_the_trace_holds_no_turn():
    trace = in_memory([], tags={"agent.eval": "run"}, metadata={"mlflow.trace.user": "u-1"})
    call = SimpleNamespace(turn=make_turn().model_dump(), agent_trace_id=trace.info.id, expectations={})
    turn = golden_turn(None, call, trace, NoTurn("no_spans", ""))
    assert (turn.trace_id, turn.user, turn.tags) == (trace.info.id, "u-1", {"agent.eval": "run"})
