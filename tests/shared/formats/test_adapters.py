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


def genai(name, parent, operation, heard=None, reply=None, **more):
    sides = {"gen_ai.input.messages": heard, "gen_ai.output.messages": reply}
    return span(name, parent, **{"gen_ai.operation.name": operation, **sides, **more})


def with_events(node, *events):
    return replace(node, events=events)


ASKS = said("Let me look.") | {"tool_calls": [CALL]}
REPLY = {"role": "tool", "tool_call_id": "c1", "content": "71500"}
NAMED = {"gen_ai.tool.name": "get_price", "gen_ai.tool.call.id": "c1", "gen_ai.tool.args": ARGUMENTS}


@pytest.mark.parametrize("repeated", [said("Let me look."), said("") | {"tool_calls": [CALL | {"id": "x"}]}])
def test_a_call_counts_once_though_the_next_request_drops_it_or_changes_its_id(repeated):
    root = span("POST /chat", ms=1000)
    first = genai("chat", root, "chat", [user()], [ASKS], **NAMED)
    last = genai("chat", root, "chat", [user(), repeated, REPLY], [said()])
    assert summary(read(root, first, last)) == WITH_TOOL


def test_openlits_plain_text_gets_its_calls_from_the_attributes():
    root, prompt = span("POST /chat", ms=1000), f"developer: Be brief.\nuser: {QUESTION}"
    first = genai("chat", root, "chat", prompt, "Let me look.", **NAMED)
    last = genai("chat", root, "chat", f"{prompt}\nassistant: Let me look.\ntool: 71500", ANSWER)
    assert summary(read(root, first, last)) == WITH_TOOL
    assert read(replace(first, parent_id=None)).reason == "no_answer"


def test_a_crews_task_under_openlit_is_the_question():
    task = span("task", ms=1000, **{"gen_ai.agent.task": QUESTION, "gen_ai.agent.actual_output": ANSWER})
    used = str([{"result": "71500", "tool_name": "get_price", "tool_args": ARGUMENTS}])
    agent = span("agent", task, **{"gen_ai.agent.tool_results": used})
    call = genai("chat", agent, "chat", f"user: Current Task: {QUESTION}", f"Final Answer: {ANSWER}")
    assert summary(read(task, agent, call)) == WITH_TOOL


def test_a_graphs_step_that_logs_only_the_newest_messages_goes_on_with_the_question():
    root = genai("graph", None, "invoke_workflow", ms=1000)
    spans = [root, step := genai("model", root, "invoke_agent", [user()])]
    spans += [genai("chat", step, "chat", [user()], [ASKS])]
    spans += [step := genai("model", root, "invoke_agent", [ASKS, REPLY])]
    spans += [genai("chat", step, "chat", [user(), ASKS, REPLY], [said()])]
    assert summary(read(*spans)) == WITH_TOOL


def test_a_helper_that_is_logged_beside_its_agent_was_not_asked_by_the_user():
    root = span("workflow", ms=1000)
    desk, helper = (genai(name, root, "invoke_agent") for name in ("desk", "helper"))
    calls = [genai("chat", desk, "chat", [user()], [ASKS])]
    calls += [genai("chat", helper, "chat", [user("Look up")], [each]) for each in (ASKS, ASKS, said("1"))]
    calls += [genai("chat", desk, "chat", [user(), ASKS, REPLY], [said()])]
    assert summary(read(root, desk, helper, *calls))[:2] == (QUESTION, ANSWER)


def test_a_members_words_that_are_passed_on_as_the_users_begin_no_turn():
    root = span("workflow", ms=1000)
    research = genai("research", root, "invoke_agent", [user()], [said("71500")])
    writer = genai("writer", root, "invoke_agent", [user(), user("71500")], [said()])
    assert summary(read(root, research, writer))[:2] == (QUESTION, ANSWER)


def test_a_tool_that_failed_under_langsmith_has_its_error_whatever_its_status():
    root = span("agent", None, "AGENT", {"question": QUESTION}, ANSWER, ms=1000)
    tool = span("get_price", root, **{"langsmith.span.kind": "tool"})
    turn = read(root, with_events(tool, ("exception", {"exception.message": "closed"})))
    assert turn.tool_uses[0].result.error == "closed"


def test_the_prompt_that_a_koog_agent_was_set_up_with_is_not_its_turn():
    example, ours = [user("An example?"), said("An example.")], {"koog.event.id": "e"}
    root = genai("invoke_agent", None, "invoke_agent", example, example, ms=1000, **ours)
    asks = {"role": "Tool", "parts": [{"type": "tool_call", "id": "c1", **CALL["function"]}]}
    first = genai("chat", root, "chat", [*example, user()], [asks], **ours)
    last = genai("chat", root, "chat", [*example, user(), asks, REPLY], [said()], **ours)
    assert summary(read(root, first, last)) == WITH_TOOL


def test_koogs_events_have_an_earlier_call_as_a_choice_and_the_reply_as_a_message():
    root = span("node.send", ms=1000, **{"koog.node.name": "send"})
    call = with_events(
        span("llm.chat", root, **CHAT),
        ("gen_ai.user.message", user()),
        ("gen_ai.choice", {"role": "tool", "tool_calls": json.dumps([CALL])}),
        ("gen_ai.tool.message", REPLY),
        ("gen_ai.assistant.message", said()),
    )
    assert summary(read(root, call)) == WITH_TOOL


def test_a_prompt_that_semantic_kernel_runs_as_a_function_is_no_tool_call():
    root = genai("execute_tool", None, "execute_tool", ms=1000, **{"gen_ai.tool.name": "InvokePromptAsync"})
    counts = {"gen_ai.response.prompt_tokens": 10, "gen_ai.response.completion_tokens": 5}
    turn = read(root, genai("chat.completions m", root, "chat.completions", [user()], [said()], **counts))
    assert (summary(turn), turn.usage.total_tokens) == ((QUESTION, ANSWER, []), 15)


def test_semantic_kernels_agent_has_its_messages_under_names_of_its_own():
    sides = {"gen_ai.agent.invocation_input": [user()], "gen_ai.agent.invocation_output": [said()]}
    assert summary(read(genai("invoke_agent", None, "invoke_agent", **sides))) == (QUESTION, ANSWER, [])


@pytest.mark.parametrize("mark", ["__REDACTED__", "HIDDEN:non-empty"])
def test_the_mark_for_withheld_text_is_neither_question_nor_answer(mark):
    assert "capture of message content" in read(genai("chat", None, "chat", mark, mark)).detail


def test_a_state_that_a_length_limit_cut_leaves_the_turn_to_the_model_call():
    root = span("graph", None, "CHAIN", '{"messages": [{"content": "Be', '{"messages": [{"cont', ms=1000)
    assert summary(read(root, genai("chat", root, "chat", [user()], [said()]))) == (QUESTION, ANSWER, [])


def test_json_that_was_sent_as_bytes_is_read_and_is_no_answer_if_cut_short():
    heard, reply = (str(json.dumps([each], ensure_ascii=False).encode()) for each in (user(), said()))
    assert summary(read(genai("chat", None, "chat", heard, reply))) == (QUESTION, ANSWER, [])
    assert read(genai("chat", None, "chat", heard, reply[:-9])).reason == "no_answer"


def test_a_client_that_has_the_whole_loop_in_its_span_may_be_called_from_another_service():
    client = genai("chat", "f" * 16, "chat", [user()], [ASKS, REPLY, said()], ms=1000)
    assert summary(read(client, span("get_price", client, "TOOL", ARGUMENTS, "71500"))) == WITH_TOOL


def test_a_sub_agent_without_model_spans_is_no_evidence():
    root = genai("desk", None, "invoke_agent", [user()], [said()], ms=1000)
    tool = span("broker", root, "TOOL", {"query": "Look up"}, "It is 71,500.")
    agent = genai("broker", tool, "invoke_agent", [user("Look up")], [said("It is 71,500.")])
    turn = read(root, tool, agent, span("get_price", agent, "TOOL", ARGUMENTS, "71500"))
    assert [use.result.from_model for use in turn.tool_uses] == [True, False]
