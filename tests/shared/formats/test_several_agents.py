"""Runs of several agents, and runs that end on something other than a model's text."""

import json
from dataclasses import replace

import pytest

from tests.shared.formats.test_adapters import ARGUMENTS, CALL, CHAT, WITH_TOOL, summary
from tests.shared.formats.test_reader import read, said, user
from tests.support.traces import ANSWER, QUESTION, span
from tracejury.formats.chat.reading import messages_in
from tracejury.formats.chat.turns import split_turns

ASKS = {"role": "assistant", "content": None, "tool_calls": [CALL]}
REPLY = {"role": "tool", "tool_call_id": "c1", "content": "71500"}
ANSWERED = [([user()], ASKS), ("get_price", "71500"), ([user(), ASKS, REPLY], said())]
TEMPLATE = f"\nCurrent Task: {QUESTION}\n\nThis is the expected criteria for your final answer: a line"


def agent(name, root, at_ms, *steps, ms=90, error=None, **attributes):
    """One of OpenAI's agents, which has no content itself. A step is (messages, reply) or (tool, result)."""
    spans = [span(name, root, "AGENT", at_ms=at_ms, ms=ms, error=error, **attributes)]
    for place, (given, returned) in enumerate(steps):
        times = {"at_ms": at_ms + 1 + place * ms // len(steps), "ms": ms // len(steps) - 2}
        if isinstance(given, str):
            spans.append(span(given, spans[0], "TOOL", ARGUMENTS, returned, **times))
        else:
            prompt = {"role": "system", "content": f"You are {name}."}
            spans.append(span("response", spans[0], "LLM", [prompt, *given], returned, **times))
    return spans


def workflow(*agents, **options):
    root = span("Agent workflow", None, "AGENT", at_ms=0, ms=1000)
    ran = (agent(name, root, 100 * place, *steps, **options) for place, (name, steps) in enumerate(agents, 1))
    return read(root, *(each for spans in ran for each in spans))


def test_agents_in_a_row_are_asked_the_first_question_and_give_the_last_answer():
    turn = workflow(("finder", ANSWERED), ("writer", [([user(ANSWER)], said("Polished."))]))
    assert (turn.question, turn.answer) == (QUESTION, "Polished.")


def test_a_conversation_that_goes_on_with_another_agent_is_a_new_turn():
    turn = workflow(("broker", ANSWERED), ("desk", [([user(), said(), user("수수료는?")], said("0.015%"))]))
    assert (turn.question, turn.answer) == ("수수료는?", "0.015%")


def test_a_reviewer_gives_neither_the_question_nor_the_answer():
    first = [user(), said("A draft.")]
    again = [*first, user("Feedback: name the price")]
    turn = workflow(
        ("writer", [([user()], first[1])]),
        ("judge", [(first, said('{"score": "fail", "feedback": "name the price"}'))]),
        ("writer", [(again, said())]),
        ("judge", [([*again, said()], said('{"score": "pass", "feedback": "all good"}'))]),
    )
    assert (turn.question, turn.answer) == (QUESTION, ANSWER)


def test_a_last_agent_that_gives_a_figure_is_no_reviewer():
    rating = '{"credit_score": 810}'
    assert workflow(("finder", ANSWERED), ("rater", [([user(ANSWER)], said(rating))])).answer == rating


def test_a_run_that_stops_on_a_tool_answers_with_its_reply_unless_it_failed():
    stops = ("broker", [([user()], ASKS), ("get_price", ANSWER)])
    assert workflow(stops).answer == ANSWER
    assert workflow(stops, error="Max turns exceeded").reason == "no_answer"


def test_a_sub_agent_that_is_logged_beside_its_caller_gives_no_evidence():
    root, kind = span("Agent Workflow", at_ms=0, ms=1000), {"traceloop.span.kind": "agent"}
    steps = [ANSWERED[0], ("get_price", "It is 71,500."), ANSWERED[2]]
    caller = agent("desk.agent", root, 1, *steps, ms=900, **kind)
    helper = agent("broker.agent", root, 400, ([user("005930")], said("It is 71,500.")), **kind)
    turn = read(root, *caller, *helper)
    assert (turn.answer, [use.result.from_model for use in turn.tool_uses]) == (ANSWER, [True])


def test_a_call_logged_without_its_tool_results_says_that_messages_are_missing():
    texts = {"gen_ai.prompt": f"user: {QUESTION}\nuser: \nuser: ", "gen_ai.completion": ANSWER}
    spread = {"gen_ai.prompt.0.content": QUESTION, "gen_ai.completion.types": ["message"]}
    call = span("broker.agent", None, "AGENT", **spread, **{"gen_ai.completion.contents": [ANSWER]})
    for turn in read(span("chat m", **CHAT, **texts)), read(call, span("get_price.tool", call, "TOOL")):
        assert (summary(turn), turn.history_missing) == ((QUESTION, ANSWER, []), True)


def test_a_tool_whose_result_is_not_logged_says_that_messages_are_missing():
    asks, kind = [ANSWERED[0], ("get_price", None)], {"traceloop.span.kind": "agent"}
    assert workflow(("broker.agent", [*asks, ([user()], said())]), **kind).history_missing
    assert not workflow(("broker.agent", [*asks, ANSWERED[2]]), **kind).history_missing


@pytest.mark.parametrize("name", ["POST /run", "Crew.kickoff", "crewai.workflow"])
def test_a_crews_task_and_tools_are_read_from_its_prompts_when_nothing_else_has_them(name):
    acts = f"Thought: look\nAction: get_price\nAction Input: {json.dumps(ARGUMENTS)}"
    root, observed = span(name, ms=100), said(f"{acts}\nObservation: 71500")
    first = span("completion", root, "LLM", [user(TEMPLATE)], said(acts))
    last = span("completion", root, "LLM", [user(TEMPLATE), observed], said(f"Final Answer: {ANSWER}"))
    assert summary(read(root, first, last)) == WITH_TOOL


def test_a_crews_prompt_that_is_cut_short_still_gives_its_task():
    cut = user(TEMPLATE.partition("\n\n")[0])
    assert read(span("completion", None, "LLM", [cut], said())).question == QUESTION


def strands(name, parent, kind, *events):
    return replace(span(name, parent, kind, ms=100, **{"gen_ai.system": "strands-agents"}), events=events)


def test_strands_structured_output_is_the_answer_and_not_the_text_beside_it():
    asked = ("gen_ai.user.message", {"content": QUESTION})
    root = strands("invoke_agent a", None, "AGENT", asked, ("gen_ai.choice", {"message": "Here it is."}))
    given = ("gen_ai.tool.message", {"content": '{"price": 71500}'})
    receipt = ("gen_ai.choice", {"message": '[{"text": "Successfully validated Quote structured output"}]'})
    turn = read(root, strands("Quote", root, "TOOL", given, receipt))
    assert (turn.answer, turn.tool_uses[0].result.from_model) == ('{"price": 71500}', True)


def test_a_strands_agent_that_waits_at_an_interrupt_has_no_answer():
    waits = ("gen_ai.choice", {"message": "[{'id': 'v1', 'name': 'approve'}]", "finish_reason": "interrupt"})
    root = strands("invoke_agent a", None, "AGENT", ("gen_ai.user.message", {"content": QUESTION}), waits)
    assert read(root).reason == "no_answer"


def test_a_graphs_worker_answers_in_a_user_message_that_bears_its_name():
    state = {"messages": [user(), {**user(ANSWER), "name": "writer"}]}
    root = span("LangGraph", None, "CHAIN", {"messages": [user()]}, state, ms=100)
    worker = span("writer", root, "CHAIN")
    assert read(root, worker, span("model", worker, "LLM", [user()], said())).answer == ANSWER
    assert read(root, worker).reason == "no_answer"  # a node without a model relays a person


def test_a_koog_subgraph_is_asked_the_strategys_input_and_answers_by_its_finishing_tool():
    root = span("strategy s", ms=100, **{"koog.strategy.name": "s"})
    start = span("node", root, **{"koog.node.id": "__start__", "koog.node.input": QUESTION})
    finish = {**CALL, "function": {"name": "finalize_task_result", "arguments": {"result": ANSWER}}}
    call = span("chat m", root, "LLM", [user(f"Task: {QUESTION}")], {**ASKS, "tool_calls": [finish]})
    assert summary(read(root, start, call)) == (QUESTION, ANSWER, [])


def test_a_beeai_tool_has_the_name_that_its_agent_announced():
    root = span("beeai-framework-main", None, "AGENT", QUESTION, said(), ms=100)
    announced = span("agent.react.toolStart-1", root, "TOOL", **{"tool.name": "get_price"})
    start = span("tool.market.quotes.start-1", root, "TOOL", ARGUMENTS)
    end = span("tool.market.quotes.success-1", root, "TOOL", outputs="71500")
    assert summary(read(root, announced, start, end)) == WITH_TOOL


def test_text_before_a_tool_in_a_vercel_ui_message_is_no_part_of_the_answer():
    tool = {"type": "tool-get_price", "toolCallId": "c1", "state": "output-available", "input": ARGUMENTS}
    before, after = ({"type": "text", "text": text, "state": "done"} for text in ("Let me look.", ANSWER))
    reply = {"role": "assistant", "parts": [before, {**tool, "output": "71500"}, after]}
    [turn] = split_turns(messages_in([user(), reply]))
    assert summary(turn) == WITH_TOOL
