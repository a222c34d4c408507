"""Streamed replies, over HTTP and from generators."""

import json

import pytest

from tests.support.agent import Response, chat
from tracejury.settings import load_settings
from tracejury.turn import Turn
from tracejury_runner.agents import open_agent
from tracejury_runner.agents.base import AgentFailed, AgentRequest, Unreadable
from tracejury_runner.agents.function import Function

REQUEST = AgentRequest("0" * 32, "c", [{"role": "user", "content": "종가?"}])
ANSWER, PIECES = "종가는 71,500원", ["종가는", " 71", ",500", "원"]
MESSAGE = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
OPENAI = {"object": "chat.completion.chunk"}
DELTAS = [{"type": "response.output_text.delta", "delta": each} for each in PIECES]


def chunk(finish=None, **delta):
    return {"model": "m", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def sse(*events):
    """Each is its data, or a name and its data."""
    text = ": keep-alive\r\n\r\n"
    for each in events:
        name, data = each if isinstance(each, tuple) else (None, each)
        data = data if isinstance(data, str) else json.dumps(data)
        text += f"event: {name}\r\n" * bool(name) + f"data: {data}\r\n\r\n"
    return Response(text, headers={"content-type": "text/event-stream"})


@pytest.fixture
def read(agent):
    async def read(response, path=None):
        agent.script = lambda _: response
        client = open_agent(load_settings(agent_url=agent.url, agent_answer_path=path))
        try:
            return await client.ask(REQUEST)
        finally:
            await client.close()

    return read


async def test_chat_chunks_give_the_answer_the_calls_the_usage_and_the_trace(read):
    reply = await read(
        sse(
            chunk(role="assistant", content="Let me look.", reasoning_content="hm"),
            chunk(tool_calls=[{"index": 0, "id": "a", "function": {"name": "price", "arguments": '{"t":'}}]),
            chunk(tool_calls=[{"index": 1, "id": "b", "function": {"name": "news", "arguments": "{}"}}]),
            chunk("tool_calls", tool_calls=[{"index": 0, "function": {"arguments": '"005930"}'}}]),
            *(chunk(content=each) for each in PIECES),
            chunk("stop"),
            {"choices": [], "usage": {"total_tokens": 9}, "trace_id": "tr-1"},
            "[DONE]",
        )
    )
    assert (reply.answer, reply.usage.total_tokens, reply.trace_id) == (ANSWER, 9, "tr-1")
    calls = [(step.name, step.content) for step in reply.steps if step.kind == "tool_call"]
    assert (calls, reply.steps[-1].name) == ([("price", {"t": "005930"}), ("news", {})], "m")


STREAMS = {
    "responses": (sse(*DELTAS, {"type": "response.completed", "response": {"output": [MESSAGE]}}), None),
    "mlflow responses": (sse(*DELTAS, {"type": "response.output_item.done", "item": MESSAGE}), None),
    "deltas alone": (sse(*DELTAS), None),
    "mlflow chat agent": (
        sse(*({"delta": {"role": "assistant", "content": p, "id": "1"}} for p in PIECES)),
        None,
    ),
    "a whole reply's path": (sse(*(chunk(content=p) for p in PIECES)), "choices[0].message.content"),
    "bare text": (sse(("status", "searching"), *PIECES, "[DONE]"), None),
    "pieces": (sse({"start": 1}, *({"d": {"t": p}} for p in PIECES)), "d.t"),
    "growing": (sse({"t": "종가"}, {"t": "종가는 71"}, {"t": ANSWER}), "t"),
    "whole again": (sse(*({"t": p} for p in PIECES), {"t": ANSWER}), "t"),
    "whole as another kind": (sse(*(("token", {"t": p}) for p in PIECES), ("final", {"t": ANSWER})), "t"),
    "reasoning": (
        sse({"type": "reasoning-delta", "delta": "hm"}, {"type": "text-delta", "delta": ANSWER}),
        "delta",
    ),
    "reasoning by name": (sse(("thinking", {"type": "d", "t": "hm"}), {"type": "d", "t": ANSWER}), "t"),
    "a closing event": (sse(*PIECES, ("end", "Stream ended")), None),
    "a closing mark": (sse(*PIECES, "[END]"), None),
    "the unnamed kind": (sse(("step", "Searching"), *PIECES), "message:"),
    "no finish reason": (sse(chunk(content=ANSWER) | OPENAI, "[DONE]"), None),
    "no closing mark": (sse(chunk("stop", content=ANSWER) | OPENAI), None),
    "one kind": (sse(("step", {"t": "Searching"}), ("token", {"t": ANSWER})), "token:t"),
    "json lines": (
        Response(
            "\n".join(json.dumps({"t": p}) for p in PIECES), headers={"content-type": "application/x-ndjson"}
        ),
        "t",
    ),
}


@pytest.mark.parametrize("name", STREAMS)
async def test_a_stream_is_put_together(read, name):
    assert (await read(*STREAMS[name])).answer == ANSWER


async def test_digits_that_repeat_are_all_kept(read):
    assert (await read(sse("1", "1", "11"))).answer == "1111"


@pytest.mark.parametrize(
    ("stream", "path", "cause", "unreadable"),
    [
        (sse(chunk(content="71"), {"error": {"message": "boom"}}), None, "an error: boom", False),
        (sse(chunk(content="71"), ("error", {"type": "overloaded"})), None, "an error", False),
        (sse(chunk(content="71") | OPENAI), None, "broke off", False),
        (sse("[DONE]"), None, "no answer text", False),
        (sse({"type": "response.created"}, *DELTAS), None, "broke off", False),
        (sse(chunk(content="71"), '{"choices": [{"del'), None, "broke off", False),
        (sse(chunk("stop", role="assistant"), "[DONE]"), None, "no answer text", False),
        (sse({"token": "71"}), None, "their fields are token.*agent_answer_path", True),
        (sse(("step", {"t": "Searching"}), ("token", {"t": "71"})), "t", "several kinds.*step, token", True),
    ],
)
async def test_half_an_answer_or_a_guess_is_never_graded(read, stream, path, cause, unreadable):
    with pytest.raises(AgentFailed, match=cause) as raised:
        await read(stream, path)
    assert isinstance(raised.value, Unreadable) == unreadable


async def test_a_function_may_be_a_generator():
    async def chunks(messages):
        for each in PIECES:
            yield chunk(content=each) | OPENAI

    def lines(messages):
        yield from (f"data: {json.dumps(each)}\n\n" for each in DELTAS)

    for function in (lambda messages: iter(PIECES), chunks, lines, lambda m: map(str.encode, lines(m))):
        assert (await Function(function, "streaming").ask(REQUEST)).answer == ANSWER


async def test_thinking_is_no_part_of_an_answer_however_it_comes(read):
    pieces = ["<thi", "nk>매수하세요? No.</think>\n", ANSWER]
    whole = "".join(pieces)
    replies = [
        await read(chat(whole)),
        await read(Response({"a": whole}), "a"),
        await read(sse(*(chunk(content=each) for each in pieces))),
        await Function(lambda messages: whole, "text").ask(REQUEST),
        await Function(lambda messages: Turn(question="", answer=whole), "turn").ask(REQUEST),
    ]
    assert {each.answer for each in replies} == {ANSWER}
