"""Formats that have no recording. Their spans are written from source code and specifications."""

import json
from dataclasses import replace

import pytest

from tests.shared.formats.test_reader import read, said, user
from tests.support.traces import ANSWER, QUESTION, span
from tracejury.formats.chat.message import as_text

ARGUMENTS = {"ticker": "005930"}
CALL = {"id": "c1", "type": "function", "function": {"name": "get_price", "arguments": json.dumps(ARGUMENTS)}}
CHAT = {"gen_ai.operation.name": "chat"}


def summary(turn):
    uses = [(call.name, call.content, as_text(result.content)) for call, result in turn.tool_uses]
    return turn.question, turn.answer, uses


WITH_TOOL = (QUESTION, ANSWER, [("get_price", ARGUMENTS, "71500")])


@pytest.mark.parametrize("wrap", [lambda body: body, lambda body: {"gen_ai.event.content": json.dumps(body)}])
def test_messages_in_span_events_are_read(wrap):
    events = [
        ("gen_ai.user.message", {"content": QUESTION}),
        ("gen_ai.assistant.message", {"tool_calls": json.dumps([CALL])}),
        ("gen_ai.tool.message", {"id": "c1", "content": "71500"}),
        ("gen_ai.choice", {"index": 0, "message": json.dumps({"content": ANSWER})}),
    ]
    call = replace(span("chat m", **CHAT), events=tuple((name, wrap(body)) for name, body in events))
    assert summary(read(call)) == WITH_TOOL


def test_a_prompt_that_is_one_text_with_roles_in_it_is_taken_apart():
    events = (
        ("gen_ai.content.prompt", {"gen_ai.prompt": f"system: Be brief.\nuser: {QUESTION}"}),
        ("gen_ai.content.completion", {"gen_ai.completion": ANSWER}),
    )
    turn = read(replace(span("chat m", **CHAT), events=events))
    assert (turn.question, turn.answer, turn.history[0].content) == (QUESTION, ANSWER, "Be brief.")


def test_the_claude_agent_sdk_under_langsmith_has_one_call_for_a_span_and_its_mcp_name():
    def run(name, parent, kind, inputs, outputs, **more):
        sides = {"gen_ai.prompt": inputs, "gen_ai.completion": outputs, "gen_ai.request.model": "claude"}
        return span(name, parent, "LLM", **{"langsmith.span.kind": kind, **sides}, **more)

    asks = said([{"type": "tool_use", "id": "t", "name": "mcp__quotes__get_price", "input": ARGUMENTS}])
    result = user([{"type": "tool_result", "tool_use_id": "t", "content": "71500"}])
    answers = said([{"type": "text", "text": ANSWER}])
    root = run("claude.conversation", None, "chain", {"prompt": QUESTION}, answers, ms=1000)
    turn = read(
        root,
        run("claude.assistant.turn", root, "llm", user(), asks),
        run("get_price", root, "tool", {"input": ARGUMENTS}, {"output": "71500"}),
        run("claude.assistant.turn", root, "llm", [user(), asks, result], answers),
    )
    assert summary(turn) == WITH_TOOL
    assert sum(step.kind == "generation" for step in turn.steps) == 2


def test_the_claude_agent_sdks_own_spans_are_read():
    root = span("claude_code.interaction", None, "AGENT", QUESTION, ms=1000)
    turn = read(
        root,
        span("claude_code.llm_request", root, "LLM", f"[USER]\n{QUESTION}", "Let me look."),
        span("claude_code.tool", root, "TOOL", ARGUMENTS, "71500", tool_name="get_price"),
        span("claude_code.llm_request", root, "LLM", "[TOOL RESULT]\n71500", ANSWER),
    )
    assert summary(turn) == WITH_TOOL


def test_koogs_strategy_nodes_and_unescaped_calls_mislead_nobody():
    broken = (
        '[{"function":{"name":"get_price","arguments":"{"ticker":"005930"}"},"id":"c1","type":"function"}]'
    )

    def call(parent, messages, reply):
        sides = (("prompt", messages), ("completion", [reply]))
        spread = {
            f"gen_ai.{side}.{index}.{key}": value
            for side, listed in sides
            for index, message in enumerate(listed)
            for key, value in message.items()
        }
        return span("llm.chat", parent, **CHAT, **spread)

    root = span("run", ms=1000, **{"gen_ai.operation.name": "invoke_agent"})
    node = span("node.ask", root, inputs=QUESTION, outputs="Call(id=c1)", **{"koog.node.name": "ask"})
    asks = {"role": "tool", "content": broken}
    first = call(node, [user()], asks)
    tool = span(
        "tool.get_price",
        root,
        **{"gen_ai.tool.name": "get_price", "input.value": ARGUMENTS, "output.value": "71500"},
    )
    last = call(root, [user(), asks, {"role": "tool", "content": "71500"}], said())
    assert summary(read(root, node, first, tool, last)) == WITH_TOOL


def test_langfuses_javascript_handler_names_a_reply_after_its_tool():
    asks = said("") | {"additional_kwargs": {"tool_calls": [CALL]}}
    messages = [user(), asks, {"role": "get_price", "content": "71500"}]
    sides = {"langfuse.observation.input": messages, "langfuse.observation.output": said()}
    assert (
        summary(read(span("ChatOpenAI", **{"langfuse.observation.type": "generation"}, **sides))) == WITH_TOOL
    )


def test_a_question_that_shares_a_message_with_pydantic_ais_receipt_is_still_the_question():
    def parts(role, *listed):
        return {"role": role, "parts": list(listed)}

    messages = [
        parts("user", {"type": "text", "content": "시세?"}),
        parts("assistant", {"type": "tool_call", "id": "c", "name": "final_result", "arguments": {"won": 1}}),
        parts(
            "user",
            {"type": "tool_call_response", "id": "c", "result": "ok"},
            {"type": "text", "content": QUESTION},
        ),
    ]
    root = span("agent run", ms=1000, final_result=ANSWER)
    turn = read(
        root,
        span("chat", root, **CHAT, **{"gen_ai.input.messages": messages, "model_request_parameters": {}}),
    )
    assert summary(turn) == (QUESTION, ANSWER, [])
    assert [each.role for each in turn.history] == ["user", "tool"]
