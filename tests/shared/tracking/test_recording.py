import json

import pytest

from tests.support.servers import free_port
from tests.support.traces import make_turn
from tracejury.formats import Reader
from tracejury.settings import load_settings
from tracejury.tracking.client import MlflowStore
from tracejury.tracking.layout import spans_of
from tracejury.tracking.recording import record_turn, trace_id_for
from tracejury.tracking.store import MlflowUnavailable
from tracejury.turn import Message, Step, Turn, Usage

pytestmark = pytest.mark.main_job

AT = 1_790_000_000_000
USAGE = Usage(input_tokens=100, cached_tokens=40, output_tokens=20, total_tokens=120, cost_usd=0.002)
FULL = Turn(
    question="삼성전자 주가?",
    answer="71,500원",
    history=(Message(role="system", content="rules"), Message(role="tool", content="{}", name="earlier")),
    steps=(
        Step(
            kind="generation", name="m", content="", agent="a", started_ms=AT + 5, duration_ms=9, usage=USAGE
        ),
        Step(kind="tool_call", name="price", content={"ticker": "005930"}, call_id="1"),
        Step(kind="tool_call", name="search", content="삼성", call_id="2", retrieval=True),
        Step(kind="tool_result", name="search", content=[{"page_content": "x"}], call_id="2", retrieval=True),
        Step(kind="tool_result", name="price", error="Timeout", call_id="1", duration_ms=30),
        Step(kind="tool_call", name="unanswered", call_id="3"),
        Step(kind="citation", name="https://example.com", content="quote"),
        Step(kind="response", content="71,500원"),
    ),
    usage=USAGE,
    latency_ms=1234.5,
    conversation_id="대화 '1'",
    number=2,
)


@pytest.fixture
def stored(store, experiment):
    def stored(turn, at=AT, tags=None):
        trace_id = trace_id_for(experiment.id, "key")
        record_turn(store, experiment.id, trace_id, turn, at, tags)
        return store.trace(trace_id)

    return stored


def read(trace):
    turn = Reader(load_settings()).read(trace)
    assert turn.trace_id == trace.info.id
    return turn.model_copy(update={"trace_id": None, "tags": {}})


def test_a_recorded_turn_reads_back_equal_and_mlflow_knows_its_facts(stored):
    trace = stored(FULL, tags={"agent.eval": "true"})
    assert read(trace) == FULL
    info = trace.info
    assert (info.state, info.started_ms, info.duration_ms) == ("OK", AT, 1234)
    assert (info.tags["agent.eval"], info.tags["tracejury.turn"]) == ("true", "2")
    assert info.metadata["mlflow.trace.session"] == "대화 '1'"
    assert json.loads(info.metadata["mlflow.trace.tokenUsage"])["total_tokens"] == 120
    assert {span.name: (span.type, span.error) for span in trace.spans} == {
        "turn": ("AGENT", None),
        "m": ("CHAT_MODEL", None),
        "price": ("TOOL", "Timeout"),
        "search": ("RETRIEVER", None),
        "unanswered": ("TOOL", None),
    }


def test_unknown_stays_unknown(stored):
    turn = read(stored(make_turn()))
    assert (turn.latency_ms, turn.usage, turn.number, turn.conversation_id) == (None, Usage(), None, None)


def test_every_kind_of_tool_reply_comes_back_as_it_was(stored):
    deep = json.loads('{"a":' * 60 + "1" + "}" * 60)
    replies = [
        '{"a": 1}',
        '"quoted"',
        "7",
        "",
        "a\0b",
        7,
        0.1 + 0.2,
        False,
        None,
        [],
        {"wei": 10**24},
        {"z": None, "a": [{}, "", 1.0]},
        deep,
        10**24,
    ]
    turn = make_turn(tools=[("tool", reply, reply) for reply in replies], conversation_id="123")
    trace = stored(turn)
    assert [repr(use.result.content) for use in read(trace).tool_uses] == [repr(reply) for reply in replies]
    assert read(trace) == turn


def test_the_first_recording_stands(stored):
    stored(FULL)
    trace = stored(make_turn(), AT - 1000)
    assert (read(trace), trace.info.started_ms) == (FULL, AT)


def test_a_write_that_is_repeated_after_a_lost_reply_leaves_one_trace(store, experiment):
    trace_id = trace_id_for(experiment.id)
    for _ in range(2):
        store.log_spans(experiment.id, {trace_id: spans_of(FULL, trace_id, AT, {})})
    trace = store.trace(trace_id)
    assert (read(trace), len(trace.spans)) == (FULL, 5)
    assert json.loads(trace.info.metadata["mlflow.trace.tokenUsage"])["total_tokens"] == 120


def test_a_server_that_is_down_is_an_outage():
    trace_id = trace_id_for("down")
    with pytest.raises(MlflowUnavailable):
        MlflowStore(f"http://127.0.0.1:{free_port()}").log_spans(
            "1", {trace_id: spans_of(FULL, trace_id, AT, {})}
        )
