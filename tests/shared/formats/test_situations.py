"""The sample agent among other agents. situations/ holds what recording/situations.py made."""

import json
from dataclasses import replace

import pytest

from tests.shared.formats import test_frameworks as recorded
from tests.shared.formats.test_adapters import ARGUMENTS, ASKS, REPLY, WITH_TOOL, genai, summary
from tests.shared.formats.test_reader import read, said, user
from tests.shared.formats.test_samples import HERE, sample
from tests.support.traces import ANSWER, QUESTION, span

# For each scenario: the model calls, and the calls whose replies are evidence.
SCENARIOS = {
    **dict.fromkeys(("titled", "noted", "edited", "checked"), (3, 1)),
    **dict.fromkeys(("guarded", "subagent"), (4, 1)),
    "plain": (1, 0),
    "both": (2, 2),
    "lossy": (2, 0),
    "approved": (5, 1),
    "refined": (6, 1),
}
NAMES = sorted(path.stem for path in (HERE / "situations").iterdir() if not path.stem.endswith(".keyword"))


@pytest.mark.parametrize("name", NAMES)
def test_the_answer_is_the_one_that_the_user_was_given_and_every_call_counts_once(name):
    turn, (calls, tools) = recorded.read(sample("situations", name)), SCENARIOS[name.partition(".")[2]]
    assert (turn.question, turn.answer.strip()) == (recorded.QUESTION, recorded.ANSWER)
    assert [use.call.name for use in turn.tool_uses if not use.result.from_model] == ["get_price"] * tools
    assert (turn.usage.total_tokens, turn.history_missing) == (120 * calls, name.endswith(".lossy"))


def test_semantic_kernels_unlogged_question_is_skipped_with_what_to_change():
    assert "by position" in recorded.read(sample("situations", "semantic-kernel-2025.keyword")).detail


def test_a_loop_with_no_known_critic_is_skipped():
    trace = sample("situations", "google-adk-2025.approved")
    spans = tuple(replace(each, name=each.name.replace("critic", "second")) for each in trace.spans)
    assert recorded.read(replace(trace, spans=spans)).reason == "no_answer"


def agent(name, parent, prompt, asked, reply, **more):
    heard = [{"role": "system", "content": prompt}, user(asked)]
    return genai(name, parent, "invoke_agent", heard, [said(reply)], **more)


def followed_by(name, prompt, reply):
    root = span("handle", ms=1000)
    first = agent("broker", root, "Help.", QUESTION, ANSWER)
    return read(root, first, agent(name, root, prompt, f"{QUESTION}\n{ANSWER}", reply))


@pytest.mark.parametrize(
    ("name", "prompt", "reply"),
    [
        ("b", "Give this chat a title.", "Samsung's price"),
        ("b", "다음 대화의 제목을 지어 주세요.", "주가 문의"),
        ("b", "Summarise the conversation so far.", "They asked for a price."),
        ("b", "You are a content moderator.", '{"flagged": false}'),
        ("b", "Look it over.", "PASS"),
        ("UpdateMemory", "Go on.", "Likes Samsung."),
    ],
)
def test_a_chore_after_the_agent_gives_neither_the_answer_nor_evidence(name, prompt, reply):
    turn = followed_by(name, prompt, reply)
    assert (turn.answer, [each.content for each in turn.history]) == (ANSWER, ["Help."])


@pytest.mark.parametrize("prompt", ["Summarise the findings.", "Rewrite it politely. Nothing toxic."])
def test_a_last_agent_that_works_on_the_answer_is_no_chore(prompt):
    assert (
        followed_by("b", prompt, "It trades at 71,500 won today.").answer == "It trades at 71,500 won today."
    )


def test_an_application_that_only_writes_titles_is_read():
    assert read(agent("titler", None, "Give this chat a title.", QUESTION, "주가 문의")).answer == "주가 문의"


def test_a_user_who_asks_for_a_title_is_answered():
    root, asked = span("handle", ms=1000), "Write a short title for my essay"
    router, writer = (
        genai("chat", root, "chat", [user(asked)], [said(each)]) for each in ("essays", "On Rain")
    )
    assert read(root, router, writer).answer == "On Rain"


def test_a_few_words_from_an_agent_that_never_saw_the_answer_are_a_label():
    root = span("handle", ms=1000)
    first = genai("chat", root, "chat", [user(), ASKS, REPLY], [said()])
    assert read(root, first, agent("b", root, "Name it.", QUESTION, "주가 문의")).answer == ANSWER


def test_several_roots_are_read_as_one_run():
    first = agent("broker", None, "Help.", QUESTION, "A draft.")
    turn = read(first, agent("editor", None, "Polish.", "A draft.", ANSWER))
    assert (turn.question, turn.answer, turn.latency_ms) == (QUESTION, ANSWER, None)


def test_a_sub_agent_that_reports_only_a_sum_adds_its_tokens():
    used = {"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 20}
    root = agent("desk", None, "Help.", QUESTION, ANSWER, ms=1000, **used)
    tool = span("ask_broker", root, "TOOL", {"query": "Look up"}, "71,500")
    assert (
        read(root, tool, agent("broker", tool, "Look.", "Look up", "71,500", **used)).usage.total_tokens
        == 240
    )


def test_a_parallel_call_whose_span_was_lost_is_kept_without_a_result():
    root = genai("invoke_agent", None, "invoke_agent", ms=1000)
    calls = [{"tool.name": "get_price", "tool.args": {"ticker": each}} for each in ("005930", "000660")]
    first = genai("call_llm", root, "call_llm", [user()], **{"gen_ai.output": calls})
    tool = span("get_price", root, "TOOL", ARGUMENTS, "71500")
    turn = read(root, first, tool, genai("call_llm", root, "call_llm", **{"gen_ai.output": ANSWER}))
    found = {use.call.content["ticker"]: bool(use.result) for use in turn.tool_uses}
    assert found == {"005930": True, "000660": False}


def test_a_graphs_printed_messages_give_the_last_question_and_the_answer():
    def printed(*texts):
        return {
            "messages": [f"content={each!r} additional_kwargs={{}} response_metadata={{}}" for each in texts]
        }

    asked = ("안녕", "안녕하세요.", QUESTION)
    root = span("LangGraph", None, "CHAIN", printed(*asked), printed(*asked, ANSWER), ms=1000)
    tool = span("get_price", root, "TOOL", ARGUMENTS, "content='71500' name='get_price' tool_call_id='c1'")
    assert summary(read(root, tool)) == WITH_TOOL
    assert read(span("LangGraph", None, "CHAIN", printed(*asked), printed(*asked))).reason == "no_answer"


def test_reasoning_in_koogs_copy_of_a_reply_is_not_the_answer():
    copy = {"gen_ai.prompt.0.content": QUESTION, "gen_ai.completion.0.content": "I have it."}
    assert read(genai("chat", None, "chat", [user()], [said()], **copy)).answer == ANSWER


def parts(*listed):
    return [{"role": "assistant", "parts": list(listed)}]


def test_a_tool_that_the_provider_ran_has_its_arguments_and_its_result():
    call = {"type": "server_tool_call", "id": "m", "name": "get_price", "server_tool_call": ARGUMENTS}
    result = {"type": "server_tool_call_response", "id": "m", "server_tool_call_response": "71500"}
    reply = parts(call, result, {"type": "text", "content": ANSWER})
    assert summary(read(genai("chat", None, "chat", [user()], reply))) == WITH_TOOL


def test_text_beside_a_request_for_approval_is_no_answer():
    waits = {"type": "Microsoft.Extensions.AI.FunctionApprovalRequestContent", "content": {}}
    reply = parts({"type": "text", "content": "Let me look."}, waits)
    assert read(genai("agent", None, "invoke_agent", [user()], reply)).reason == "no_answer"


def test_spring_ais_tool_calls_are_read():
    root = genai("chat", None, "chat", QUESTION, ANSWER, ms=1000)
    logged = {"definition.name": "get_price", "call.arguments": json.dumps(ARGUMENTS), "call.result": "71500"}
    logged = {
        "spring.ai.kind": "tool_call",
        **{f"spring.ai.tool.{key}": each for key, each in logged.items()},
    }
    assert summary(read(root, span("tool_call get_price", root, **logged))) == WITH_TOOL


def test_the_text_that_vercels_stream_wrote_before_a_tool_is_no_part_of_the_answer():
    def operation(name, parent, text=None, **more):
        return span(name, parent, **{"ai.operationId": name, "ai.response.text": text}, **more)

    root = operation(
        "ai.streamText", None, f"Let me look.{ANSWER}", ms=1000, **{"ai.prompt": {"prompt": QUESTION}}
    )
    steps = [
        ("ai.streamText.doStream", "Let me look."),
        ("ai.toolCall", None),
        ("ai.streamText.doStream", ANSWER),
    ]
    assert read(root, *(operation(name, root, text) for name, text in steps)).answer == ANSWER


def test_beeais_template_is_no_part_of_the_question():
    asked = f"Message: {QUESTION}\n\nThis message was created at 2025-10-01T09:00:00+00:00"
    assert (
        read(span("ReAct", None, "AGENT", asked, ANSWER, **{"metadata.class_name": "ReAct"})).question
        == QUESTION
    )


def test_a_hand_off_that_is_passed_the_graphs_state_is_no_evidence():
    root = agent("desk", None, "Help.", QUESTION, ANSWER, ms=1000)
    tools = [
        span("transfer_to_broker", root, "TOOL", {"state": {"messages": [said()]}}, {"messages": [said()]}),
        span("transfer_to_savings", root, "TOOL", {"amount": 5}, "Moved 5."),
    ]
    assert [use.result.from_model for use in read(root, *tools).tool_uses] == [True, False]


def test_a_draft_is_no_answer_when_the_next_agents_request_was_cut_short():
    root = span("handle", ms=1000)
    first = agent("broker", root, "Help.", QUESTION, "A draft.")
    assert read(root, first, genai("editor", root, "invoke_agent", '[{"role": "us')).reason == "no_answer"


def test_llamaindexs_template_is_no_part_of_the_question():
    asked = f"Context information is below.\n---\n71500\n---\nQuery: {QUESTION}\nAnswer: "
    assert read(genai("chat", None, "chat", [user(asked)], [said()])).question == QUESTION


@pytest.mark.parametrize(("reply", "is_answer"), [("Likes Samsung.", False), (f"네, {ANSWER}", True)])
def test_a_call_on_the_finished_transcript_answers_only_if_it_writes_the_answer_anew(reply, is_answer):
    root = span("handle", ms=1000)
    first = agent("broker", root, "Help.", QUESTION, ANSWER)
    last = agent("b", root, "Go on.", f"User: {QUESTION}\nAssistant: {ANSWER}", reply)
    assert read(root, first, last).answer == (reply if is_answer else ANSWER)


def in_a_row(first_reply, prompt, asked, reply, root=None):
    root = root or span("handle", ms=1000)
    first = agent("first", root, "Help.", QUESTION, first_reply)
    return read(root, first, agent("second", root, prompt, asked, reply))


@pytest.mark.parametrize(
    ("first_reply", "prompt", "asked"),
    [
        (ANSWER, "Write a short title.", ANSWER),
        (ANSWER, "Write a short title for the article.", f"{QUESTION}\n{ANSWER}"),
        (ANSWER, "Summarise this conversation.", ANSWER),
        ("ko", "Summarise this conversation.", QUESTION),
    ],
)
def test_a_title_or_a_summary_of_the_users_material_is_the_answer(first_reply, prompt, asked):
    assert in_a_row(first_reply, prompt, asked, "Shares hold firm").answer == "Shares hold firm"


@pytest.mark.parametrize("verdict", ["UNSAFE", "unsafe\nS2", '{"flagged": true}'])
def test_an_answer_that_a_guardrail_blocked_is_skipped_unless_the_refusal_is_logged(verdict):
    assert "guardrail blocked" in in_a_row(ANSWER, "You are a moderator.", ANSWER, verdict).detail
    root = span("handle", None, None, {"question": QUESTION}, "I cannot say.", ms=1000)
    assert in_a_row(ANSWER, "You are a moderator.", ANSWER, verdict, root).answer == "I cannot say."


def test_a_classifier_that_is_the_whole_application_is_read():
    assert read(agent("check", None, "You are a moderator.", QUESTION, "UNSAFE")).answer == "UNSAFE"


def test_an_agent_that_returns_all_it_wrote_answers_with_what_came_after_its_tools():
    root = agent("desk", None, "Help.", QUESTION, f"Let me look.{ANSWER}", ms=1000)
    first = genai("chat", root, "chat", [user()], [ASKS | {"content": "Let me look."}])
    assert read(root, first, genai("chat", root, "chat", [user(), ASKS, REPLY], [said()])).answer == ANSWER


def test_what_an_agno_member_reports_is_no_evidence():
    root = agent("team", None, "Help.", QUESTION, ANSWER, ms=1000)
    tool = span("delegate_task_to_member", root, "TOOL", {"member_id": "broker"}, "It is 71,500.")
    assert read(root, tool).tool_uses[0].result.from_model


def test_a_reply_whose_role_openllmetry_does_not_know_is_the_assistants():
    reply = {"gen_ai.completion.0.role": "unknown", "gen_ai.completion.0.content": ANSWER}
    assert read(span("chat", **{"gen_ai.prompt.0.content": QUESTION, **reply})).answer == ANSWER


def test_a_graph_that_ends_on_a_grade_answers_with_what_was_graded():
    grade = {"grade": "clear", "feedback": "It names the price, and it is short enough to read at a glance."}
    root = span("graph", None, "CHAIN", {"question": QUESTION}, {"draft": ANSWER, **grade}, ms=1000)
    writer = genai("chat", root, "chat", [user()], [said()])
    grader = genai("chat", root, "chat", [user(f"Grade: {ANSWER}")], [said(json.dumps(grade))])
    assert read(root, writer, grader).answer == ANSWER


def test_an_adk_run_that_ends_on_an_agent_tool_answers_with_its_reply():
    root = span("agent_run [desk]", at_ms=0, ms=1000)
    first = genai("call_llm", root, "chat", [user()], [ASKS], at_ms=1)
    reply = {"gcp.vertex.agent.tool_response": {"result": ANSWER}}
    tool = span("execute_tool broker", root, at_ms=100, ms=100, **reply)
    assert read(root, first, tool, span("agent_run [broker]", tool, at_ms=110)).answer == ANSWER


def test_a_streamed_chain_under_openllmetry_has_its_input_in_its_output():
    sides = {
        "input": {"inputs": {"input": ""}, "kwargs": {}},
        "output": {"outputs": ANSWER, "kwargs": {"inputs": QUESTION}},
    }
    logged = {f"traceloop.entity.{side}": value for side, value in sides.items()}
    root = span("RunnableSequence.workflow", ms=1000, **{"traceloop.span.kind": "workflow", **logged})
    assert read(root, genai("chat", root, "chat", [user(f"Docs. {QUESTION}")], [said()])).question == QUESTION


@pytest.mark.parametrize(
    ("reply", "state", "answer"),
    [
        ("Last.", {"parts": ["First.", "Last."], "final_report": "First, and Last."}, "First, and Last."),
        ('```json\n{"price": 71500}\n```', {"price": 71500}, '{"price": 71500}'),
    ],
)
def test_what_a_chain_made_of_its_last_reply_is_the_answer(reply, state, answer):
    root = span("chain", None, "CHAIN", {"question": QUESTION}, state, ms=1000)
    assert read(root, genai("chat", root, "chat", [user()], [said(reply)])).answer == answer
