"""Traces as MLflow 3.19 stored them: real frameworks against a loopback model, and GenAI-convention spans."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mlflow.entities import Trace as MlflowTrace

from tracejury.formats import NoTurn, Reader
from tracejury.formats.chat.message import decoded
from tracejury.settings.extraction import ExtractionSettings
from tracejury.tracking.entities import to_trace
from tracejury.turn import Message, Turn, Usage

SAMPLES = Path(__file__).with_name("samples")
QUESTION, ANSWER = "삼성전자 주가 알려줘", "삼성전자 현재가는 71,500원입니다."
SYSTEM = Message(role="system", content="수수료는 0.015%입니다.")
PRICE = ("get_price", {"ticker": "005930"}, {"price": 71500})
PRICE_AS_REPR = (*PRICE[:2], "{'price': 71500}")
read = Reader(ExtractionSettings()).read


@cache
def sample(name):
    return to_trace(MlflowTrace.from_json((SAMPLES / f"{name}.json").read_text(encoding="utf-8")))


def uses(turn):
    return [(call.name, call.content, decoded(result.content)) for call, result in turn.tool_uses]


def order(turn):
    return "".join({"generation": "G", "tool_call": "T"}.get(step.kind, "") for step in turn.steps)


@pytest.mark.parametrize(
    ("name", "tools", "steps", "tokens", "number"),
    [
        ("anthropic-last-call", [PRICE], "TG", 120, 2),
        ("autogen", [PRICE_AS_REPR], "GTG", 240, None),
        ("autogen-team", [PRICE_AS_REPR], "GTGG", 360, None),
        ("langgraph-finish", [PRICE], "TG", 120, None),
        ("langgraph-second-turn", [PRICE], "GTG", 240, 2),
        ("openai-agents", [PRICE], "GTG", 240, None),
        ("openai-chat-last-call", [PRICE], "TG", 120, 2),
        ("openai-chat-loop", [PRICE], "GTG", 240, 2),
        ("openai-chat-stream", [], "G", None, None),
        ("openai-responses", [PRICE], "GTG", 240, None),
        ("openai-responses-one-call", [], "G", 120, None),
    ],
)
def test_every_framework_gives_the_same_turn_without_settings(name, tools, steps, tokens, number):
    turn = read(sample(name))
    assert (turn.question, turn.answer, turn.history[0]) == (QUESTION, ANSWER, SYSTEM)
    assert (uses(turn), order(turn), turn.usage.total_tokens, turn.number) == (tools, steps, tokens, number)


@pytest.mark.parametrize("name", ["langgraph", "openinference"])
def test_a_tool_reply_is_taken_out_of_its_langchain_message(name):
    turn = read(sample(name))
    assert (turn.question, turn.answer, turn.conversation_id) == (
        "삼전 가격?",
        "가격은 71000원입니다.",
        "thread-7",
    )
    assert uses(turn) == [("get_price", {"ticker": "005930"}, {"ok": False, "code": "NOT_FOUND"})]
    assert turn.usage.cost_usd == pytest.approx(5.4e-05)


@pytest.mark.parametrize(
    ("name", "session", "tools", "latency"),
    [
        ("genai-semconv", "conv-1", [("get_price", {"ticker": "005930"}, {"ok": True})], 61.536012),
        ("genai-semconv-http-root", "sess-2", [], 31.772952),
        ("genai-semconv-remote-parent", None, [], 0.00531),
    ],
)
def test_genai_conventions_are_read_under_any_root(name, session, tools, latency):
    turn = read(sample(name))
    assert (turn.question, turn.answer, turn.conversation_id, uses(turn)) == (
        "price?",
        "71000",
        session,
        tools,
    )
    assert turn.latency_ms == pytest.approx(latency)


def test_a_call_that_only_asks_for_a_tool_has_no_answer():
    assert read(sample("openai-chat-tool-request")).reason == "no_answer"


def test_earlier_turns_keep_their_tool_results_and_lend_no_steps():
    turn = read(sample("langgraph-second-turn"))
    assert [(each.role, each.content) for each in turn.history[1:]] == [
        ("user", "안녕"),
        ("tool", '{"price": 71500}'),
        ("assistant", ANSWER),
    ]


def test_a_chain_is_asked_the_question_and_not_its_template():
    turn = read(sample("langchain-rag"))
    [(call, result)] = turn.tool_uses
    assert (turn.question, turn.answer, turn.history) == (QUESTION, ANSWER, (SYSTEM,))
    assert (call.retrieval, result.retrieval) == (True, True)
    assert result.content[0]["page_content"] == "삼성전자 71,500원"


def test_steps_have_their_agent_times_usage_and_citations():
    turn = read(sample("openai-agents"))
    *work, citation, _ = turn.steps
    assert {step.agent for step in work} == {"broker"}
    assert all(0 < step.duration_ms < turn.latency_ms for step in work)
    assert (work[0].name, work[0].usage.cached_tokens, turn.usage.cached_tokens) == ("gpt-4o-mini", 40, 80)
    assert (citation.kind, citation.name) == ("citation", "https://example.com/005930")


def test_a_stream_that_reports_no_usage_leaves_it_unknown():
    assert read(sample("openai-chat-stream")).usage == Usage()


@pytest.mark.parametrize("name", ["langgraph", "openinference", "langgraph-second-turn", "openai-chat-loop"])
def test_no_moment_of_a_running_trace_has_an_answer(name):
    trace = sample(name)
    ended = sorted(trace.spans, key=lambda span: span.end_ns)
    for count in range(1, len(ended)):
        assert read(replace(trace, spans=tuple(ended[:count]))).reason == "no_answer", ended[count - 1].name


WORDS = (
    "role content messages type tool_calls function name arguments parts text id output input user assistant"
)
WORDS += (
    " tool tool_use tool_result data kwargs lc choices final_response user_input usage total_tokens \ud83d"
)
words = st.sampled_from(WORDS.split())
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=8,
)


def spoiled(value, rng, junk):
    """The value with one part of it, at any depth, replaced."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.15:
        return junk
    copy = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = spoiled(value[key], rng, junk)
    return copy


@settings(max_examples=150)
@given(st.sampled_from(sorted(SAMPLES.iterdir())), st.randoms(use_true_random=True), values)
def test_odd_content_never_raises(path, rng, junk):
    trace = sample(path.stem)
    spans = []
    for span in trace.spans:
        key = rng.choice(["mlflow.spanInputs", "mlflow.spanOutputs", rng.choice(list(span.attributes))])
        changed = {key: spoiled(span.attributes.get(key), rng, junk)}
        spans.append(replace(span, attributes=span.attributes | changed))
    found = read(replace(trace, spans=tuple(spans)))
    assert isinstance(found, NoTurn) or (isinstance(found, Turn) and found.answer.strip())
