from dataclasses import replace

import pytest

from tests.support.traces import ANSWER, QUESTION, finish_shape, in_memory, make_turn, span
from tracejury.errors import BadInput
from tracejury.formats import NoTurn, Reader
from tracejury.settings import load_settings
from tracejury.tracking.layout import spans_of
from tracejury.tracking.trace import GOLDEN_TAG
from tracejury.turn import Message, Usage

TOKENS = {"mlflow.chat.tokenUsage": {"input_tokens": 10, "output_tokens": 5}}


def read(*spans, tags=None, metadata=None, **paths):
    return Reader(load_settings(**paths)).read(in_memory(spans, tags=tags, metadata=metadata))


def user(text=QUESTION):
    return {"role": "user", "content": text}


def said(text=ANSWER):
    return {"role": "assistant", "content": text}


def agent(**fields):
    return span("agent", None, "AGENT", {"question": QUESTION}, ANSWER, ms=100_000, **fields)


def model(parent, heard=None, text=ANSWER, name="chat", **fields):
    return span(name, parent, "CHAT_MODEL", {"messages": heard or [user()]}, [said(text)], **fields)


def test_user_input_and_final_response_outrank_messages():
    root = span(
        "graph", None, "CHAIN", {"user_input": QUESTION, "messages": [user("rewritten")]}, [said("draft")]
    )
    turn = read(root, span("finish", root, outputs={"final_response": ANSWER}))
    assert (turn.question, turn.answer) == (QUESTION, ANSWER)


@pytest.mark.parametrize("final", [None, "", "  \n"])
def test_an_empty_final_response_is_no_answer_whatever_was_drafted(final):
    root = span("graph", None, "CHAIN", {"user_input": QUESTION}, [said("draft")])
    assert read(root, span("finish", root, outputs={"final_response": final})).reason == "no_answer"


@pytest.mark.parametrize(
    ("inputs", "error"), [({"user_input": QUESTION}, None), ({"query": QUESTION}, "boom")]
)
def test_a_run_that_broke_off_does_not_answer_with_its_last_generation(inputs, error):
    root = span("graph", None, "CHAIN", inputs, error=error)
    assert read(root, model(root, text="intent: price")).reason == "no_answer"


def test_text_beside_a_tool_call_is_not_an_answer():
    reply = said("Let me check.") | {"tool_calls": [{"id": "1", "function": {"name": "get_price"}}]}
    assert read(span("chat", None, "CHAT_MODEL", [user()], reply)).reason == "no_answer"


@pytest.mark.parametrize(
    ("text", "answer"), [("Done. TERMINATE", "Done."), ("It is APPROVED.", "It is APPROVED.")]
)
def test_only_a_teams_stop_word_is_cut_from_the_answer(text, answer):
    messages = [{"type": "TextMessage", "source": "broker", "content": text}]
    assert read(span("team", None, "AGENT", {"task": QUESTION}, {"messages": messages})).answer == answer


@pytest.mark.parametrize("given", [{"text": QUESTION, "locale": "ko"}, [user()]])
def test_user_input_need_not_be_bare_text(given):
    assert read(span("graph", None, "CHAIN", {"user_input": given}, ANSWER)).question == QUESTION


def test_the_previous_turns_answer_is_not_this_ones():
    state = {"messages": [user("hello"), said("hi"), user()]}
    assert read(span("graph", None, "CHAIN", state, state)).reason == "no_answer"


def test_a_state_may_keep_its_answer_beside_its_messages():
    state = {"messages": [user()]}
    assert read(span("graph", None, "CHAIN", state, state | {"response": ANSWER})).answer == ANSWER


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "GET /health"},
        {"name": "embed", "kind": "EMBEDDING", "inputs": {"input": "text"}, "outputs": "[0.1]"},
        {"name": "lookup", "kind": "TOOL", "inputs": {"query": "x"}, "outputs": "found"},
        {"name": "reindex", "inputs": {"index": "news"}, "outputs": "done"},
    ],
)
def test_other_work_is_not_a_conversation(fields):
    assert read(span(**fields)).reason == "not_a_conversation"


def test_a_job_that_calls_a_model_and_returns_something_else_is_not_scored():
    job = span("nightly", None, None, {"day": "2026-10-26"}, {"rows": 3})
    assert isinstance(read(job, model(job)), NoTurn)


def test_previews_are_never_used():
    previews = {"mlflow.traceInputs": '{"question": "a"}', "mlflow.traceOutputs": '"b"'}
    assert isinstance(read(span("agent", None, "AGENT"), metadata=previews), NoTurn)


def test_under_an_http_root_a_guard_and_a_title_writer_are_not_the_conversation():
    root = span("POST /chat", ms=1000)
    calls = [
        model(root, [user(f"Is this safe? {QUESTION}")], "SAFE"),
        model(root, text="thinking"),
        model(root),
        model(root, [user("Write a title")], "A title"),
    ]
    turn = read(root, *calls)
    assert (turn.question, turn.answer, turn.latency_ms) == (QUESTION, ANSWER, 1000)


def test_a_root_that_logs_no_output_answers_with_its_agent():
    root = span("POST /chat", inputs={"body": {"message": QUESTION}})
    assert read(root, span("agent", root, "AGENT", [user()], ANSWER)).answer == ANSWER


def test_an_agent_whose_input_is_unreadable_was_asked_what_its_model_was():
    root = span("AgentExecutor", None, "AGENT", {"messages": ["content='?'"]}, {"output": ANSWER})
    turn = read(root, model(root, text="unformatted"))
    assert (turn.question, turn.answer) == (QUESTION, ANSWER)


def test_messages_that_are_spread_over_attributes_are_read():
    spread = {
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.contents.0.message_content.text": QUESTION,
        "llm.input_messages.1.message.role": "assistant",
        "llm.input_messages.1.message.tool_calls.0.tool_call.function.name": "get_price",
        "llm.input_messages.1.message.tool_calls.0.tool_call.function.arguments": '{"n": 1}',
        "llm.input_messages.10.message.role": "tool",
        "llm.input_messages.10.message.content": "71500",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": ANSWER,
        "gen_ai.system_instructions": [{"type": "text", "content": "Be brief."}],
    }
    turn = read(span("llm", None, "LLM", **spread))
    [(call, result)] = turn.tool_uses
    assert (turn.question, turn.answer, turn.history[0].content) == (QUESTION, ANSWER, "Be brief.")
    assert (call.name, call.content, result.content) == ("get_price", {"n": 1}, "71500")


def test_paths_follow_keys_indexes_dotted_names_and_json_text():
    root = span("api.v1", **{"app.request": '{"lines": ["hello", "가격은?"]}'})
    reply = span("render", root, outputs={"card": {"종목": "삼성전자"}})
    turn = read(
        root,
        reply,
        question_path="api.v1.attributes.app.request.lines[-1]",
        answer_path="render.outputs.card",
    )
    assert (turn.question, turn.answer) == ("가격은?", '{"종목": "삼성전자"}')


def test_a_misspelt_answer_span_is_reported_with_the_names_that_exist():
    assert read(*finish_shape(1000), answer_path="finsh.outputs.final_response") == NoTurn(
        "no_answer",
        "no answer found at finsh.outputs.final_response; the trace has spans agent, get_price, finish; "
        'it can be read with answer_path = "finish.outputs.final_response"',
    )


def test_a_long_list_of_spans_keeps_the_one_that_was_meant():
    root, _, finish = finish_shape(1000)
    steps = [span(f"step{number}", root, at_ms=1001) for number in range(50)]
    assert "finish and 36 more" in read(root, *steps, finish, answer_path="finsh.outputs").detail


def test_a_configured_question_path_alone_is_used():
    assert "root.inputs.text" in read(*finish_shape(1000), question_path="root.inputs.text").detail


def test_a_turn_says_which_trace_it_is_and_whose():
    trace = in_memory(
        [agent()], tags={"plan": "gold"}, metadata={"mlflow.trace.user": "u-1", "mlflow.user": "root"}
    )
    turn = Reader(load_settings()).read(trace)
    assert (turn.trace_id, turn.user, turn.tags) == (trace.info.id, "u-1", {"plan": "gold"})
    assert read(agent(), metadata={"mlflow.user": "root"}).user is None
    assert read(replace(agent(), attributes=agent().attributes | {"user.id": "u-2"})).user == "u-2"


def test_paths_do_not_hide_golden_runs():
    spans = spans_of(make_turn(), "tr-1", 1000, {})
    assert (
        read(*spans, tags={GOLDEN_TAG: "run"}, answer_path="finish.outputs.text").steps == make_turn().steps
    )
    assert read(*spans, answer_path="finish.outputs.text").reason == "no_answer"


@pytest.mark.parametrize(
    "path", ["final_response", "finish.output.text", "outputs.text", "finish.outputs..a"]
)
def test_a_malformed_path_is_refused_with_an_example(path):
    with pytest.raises(BadInput, match=r"answer_path .* finish\.outputs\.final_response"):
        load_settings(answer_path=path)


def test_the_version_follows_the_paths():
    versions = [Reader(load_settings(answer_path=path)).version for path in (None, None, "a.outputs")]
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.parametrize(
    ("name", "kind", "inputs"),
    [
        ("call_tool", "TOOL", {"name": "get_price", "arguments": {"n": 1}}),
        ("ClientSession.call_tool", None, {"name": "get_price", "arguments": '{"n": 1}'}),
        (
            "tools/call",
            "TOOL",
            {"method": "tools/call", "params": {"name": "get_price", "arguments": {"n": 1}}},
        ),
        ("mcp_tool", "TOOL", {"tool_name": "get_price", "n": 1}),
        ("gateway", "TOOL", {"server": "quotes", "tool": "get_price", "args": {"n": 1}}),
        ("execute_tool get_price", "TOOL", {"n": 1}),
    ],
)
def test_an_mcp_wrapper_gives_the_real_tool_name(name, kind, inputs):
    root = agent()
    [(call, result)] = read(root, span(name, root, kind, inputs, "71500")).tool_uses
    assert (call.name, call.content, result.name) == ("get_price", {"n": 1}, "get_price")


@pytest.mark.parametrize("name", ["find_company", "mcp__quotes__find_company"])
def test_an_argument_called_name_does_not_rename_a_tool(name):
    root = agent()
    assert read(root, span(name, root, "TOOL", {"name": "삼성전자"}, "ok")).tool_uses[0].call.name == name


def test_a_call_logged_by_two_layers_counts_once_and_a_repeat_twice():
    root = agent()
    first, second = (span("get_price", root, "TOOL", {"n": 1}, reply) for reply in "ab")
    inner = span("call_tool", first, "TOOL", {"name": "get_price", "arguments": {"n": 1}}, "a")
    assert [use.result.content for use in read(root, first, inner, second).tool_uses] == ["a", "b"]


def test_a_span_and_a_message_with_different_names_are_one_call():
    root = agent()
    asks = said(None) | {"tool_calls": [{"id": "1", "function": {"name": "price", "arguments": "{}"}}]}
    heard = [user(), asks, {"role": "tool", "tool_call_id": "1", "content": '{"won": 1}'}]
    assert (
        len(read(root, span("fetch", root, "TOOL", {"a": 1}, {"won": 1}), model(root, heard)).tool_uses) == 1
    )


def test_a_failed_span_has_its_error_and_one_without_content_has_no_result():
    root = agent()
    failed, silent = read(root, span("a", root, "TOOL", error="Timeout"), span("b", root, "TOOL")).tool_uses
    assert (failed.result.error, silent.result) == ("Timeout", None)


def test_each_step_belongs_to_the_nearest_agent():
    root = agent()
    helper = span("invoke_agent researcher", root, "AGENT")
    turn = read(root, helper, model(helper), model(root))
    assert [step.agent for step in turn.steps[:2]] == ["researcher", "agent"]


def test_a_model_span_inside_another_is_one_call():
    root = agent()
    outer = model(root, **TOKENS)
    turn = read(root, outer, model(outer, **TOKENS), model(root, **TOKENS))
    assert sum(step.kind == "generation" for step in turn.steps) == 2
    assert turn.usage == Usage(input_tokens=20, output_tokens=10, total_tokens=30)


def test_a_call_logged_side_by_side_is_not_counted_twice_though_mlflow_does():
    root = agent()
    twins = model(root, name="ChatOpenAI", ms=50, **TOKENS), model(root, name="ChatCompletion", **TOKENS)
    turn = read(root, *twins, metadata={"mlflow.trace.tokenUsage": '{"total_tokens": 30}'})
    assert (turn.usage.total_tokens, len(turn.steps)) == (15, 2)


def test_zero_tokens_mean_unknown():
    zeros = {"mlflow.trace.tokenUsage": '{"total_tokens": 0}', "mlflow.trace.cost": '{"total_cost": 0}'}
    assert read(agent(), metadata=zeros).usage == Usage()


def test_a_draft_quoted_in_a_reviewers_prompt_is_not_evidence():
    root = agent()
    writer = model(root, [{"role": "system", "content": "Fees are 1%."}, user()])
    reviewer = model(root, [{"role": "system", "content": f"Review: {ANSWER}"}, user()], "fine")
    assert read(root, writer, reviewer).history == (Message(role="system", content="Fees are 1%."),)


def test_documents_that_only_the_prompt_shows_are_evidence():
    root = agent()
    prompt = f"Context: 71,500\n\n{QUESTION}"
    assert read(root, model(root, [user(prompt)])).history == (Message(role="system", content=prompt),)


def test_a_stated_turn_number_outranks_the_history():
    root = span(
        "agent", None, "AGENT", {"question": QUESTION, "chat_history": [user("a"), said("b")]}, ANSWER
    )
    assert (read(root).number, read(root, metadata={"turn": "7"}).number, read(agent()).number) == (
        2,
        7,
        None,
    )


def test_five_thousand_nested_spans_are_read():
    spans = [agent()]
    for number in range(5000):
        spans.append(span(f"tool{number}", spans[-1], "TOOL", {"n": number}, number))
    assert [use.result.content for use in read(*spans).tool_uses] == list(range(5000))


def test_spans_that_are_their_own_ancestors_do_not_hang():
    one = span("one")
    other = span("other", one)
    assert read(agent(), replace(one, parent_id=other.id), other).answer == ANSWER
    assert read().reason == "no_spans"
