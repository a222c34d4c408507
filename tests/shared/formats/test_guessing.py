"""The user's own functions, and the spans below a root that says nothing."""

import json
import tomllib
from collections import Counter

import pytest

from tests.shared.formats.test_reader import agent, model, read, said, user
from tests.support.traces import ANSWER, QUESTION, make_turn, span
from tracejury.formats import NoTurn, without_thinking
from tracejury.formats.unread import ADVICE, mostly_unread
from tracejury.tracking.layout import spans_of


def function(outputs, inputs=None):
    return span("chat", None, None, inputs or {"question": QUESTION}, outputs, ms=100_000)


def events(*data):
    return [f"data: {each if isinstance(each, str) else json.dumps(each)}\n\n" for each in data]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>35 or 90?</think>\n48 euros.", "48 euros."),
        ("35 or 90?\n</think>\n\n48 euros.", "48 euros."),
        ("<thinking>35?</thinking>48 euros.", "48 euros."),
        ("<think>35 or", ""),
        ("Models write <think> and </think> around their reasoning.", None),
        ("Cut the text at `</think>` first.", None),
    ],
)
def test_thinking_is_no_part_of_an_answer_but_a_mention_of_its_tag_is(text, answer):
    assert without_thinking(text) == (text if answer is None else answer)


def test_thinking_is_cut_from_a_turn_that_was_recorded_with_it():
    turn = read(*spans_of(make_turn(answer=f"<think>9?</think>{ANSWER}"), "tr-1", 1000, {}))
    assert turn.answer == turn.steps[-1].content == ANSWER


@pytest.mark.parametrize(
    "pieces",
    [
        ["It is ", "48", " euros."],
        [{"choices": [{"delta": {"content": each}}]} for each in ("It is 4", "8 euros.", None)],
        [{"type": "AIMessageChunk", "content": each} for each in ("It is 4", "8 euros.")],
        events("It is ", "48", " euros.", "[DONE]"),
        events({"type": "status", "text": "Looking"}, {"type": "token", "text": "It is 48 euros."}),
        events(
            {"type": "response.output_text.delta", "delta": "It is 48 euros."},
            {"type": "response.output_text.done", "text": "It is 48 euros."},
        ),
    ],
)
def test_the_pieces_of_a_stream_are_one_answer(pieces):
    assert read(function(pieces)).answer == "It is 48 euros."


@pytest.mark.parametrize(
    "outputs",
    [
        ["doc-1", "doc-2"],
        "<generator object chat at 0x7f3a>",
        "Result(output='48 eu...",
        '{"messages": [{"role": "user", "content": "cut sh',
        {"rows": 3},
    ],
)
def test_what_is_not_plainly_an_answer_is_left_unread(outputs):
    assert read(function(outputs)).reason == "no_answer"


@pytest.mark.parametrize(
    "text", ['{"fare": 48}', "DataFrame(columns=[1]) is empty.", '{"a": 1}\nThat is all.']
)
def test_returned_text_is_the_answer_though_it_looks_like_code(text):
    assert read(function(text)).answer == text


def test_an_object_of_any_shape_is_read_if_it_holds_the_models_reply():
    root = function({"card": {"body": ANSWER}, "id": "r-1"})
    assert read(root, model(root)).answer == ANSWER
    root = function({"Quote": {"Price": 71500}})
    assert read(root, model(root, text='{"price": 71500}')).answer == '{"price": 71500}'


def test_a_label_from_the_model_is_not_taken_for_the_answer_beside_it():
    root = function({"intent": "price", "cards": [{"body": ANSWER}]})
    assert read(root, model(root, text="price")).reason == "no_answer"


def test_of_several_arguments_the_question_is_the_one_that_the_model_was_asked():
    root = function(ANSWER, {"args": ["u-17", QUESTION], "kwargs": {"locale": "ko"}})
    assert read(root, model(root)).question == QUESTION


def test_an_observation_sent_as_the_user_is_not_the_question():
    root = span("job", ms=1000)
    thought = "Thought: I look.\nAction: get_price"
    later = [user(), said(thought), user("Observation: 71500")]
    calls = [model(root, text=thought), model(root, later, f"Thought: I know.\nFinal Answer: {ANSWER}")]
    turn = read(root, *calls)
    assert (turn.question, turn.answer) == (QUESTION, ANSWER)
    assert read(root, calls[0]).reason == "no_answer"


@pytest.mark.parametrize("earlier", [[], [user("What is a bond?"), said("A loan that can be traded.")]])
def test_of_two_exchanges_in_one_trace_the_last_is_read_and_they_are_not_mixed(earlier):
    root = span("job", ms=1000)
    first = model(root, [user("What is a bond?")], "A loan that can be traded.")
    tool = span("glossary", root, "TOOL", {"term": "bond"}, "a loan")
    turn = read(root, first, tool, model(root, [*earlier, user()]))
    assert (turn.question, turn.answer, turn.tool_uses, len(turn.history)) == (
        QUESTION,
        ANSWER,
        [],
        len(earlier),
    )


def test_a_pipeline_has_its_first_question_and_its_last_answer():
    root = span("job", ms=1000)
    turn = read(
        root, model(root, text="About 71,500 won."), model(root, [user("Translate: About 71,500 won.")])
    )
    assert (turn.question, turn.answer) == (QUESTION, ANSWER)


def test_a_tool_that_has_a_model_sum_up_data_of_its_own_stays_evidence():
    root = agent()
    tool = span("report", root, "TOOL", {"ticker": "005930"}, "It closed at 71,500.", ms=50)
    inner = model(tool, [user("Sum up: close=71500")], "It closed at 71,500.")
    assert not read(root, tool, inner).tool_uses[0].result.from_model


@pytest.mark.parametrize(
    ("inputs", "paths", "advice"),
    [
        (
            {"form": {"ask": QUESTION}},
            {},
            {"question_path": "root.inputs.form.ask", "answer_path": "root.outputs.cards.-1.body"},
        ),
        ({"question": QUESTION}, {}, {"answer_path": "root.outputs.cards.-1.body"}),
        (
            {"question": QUESTION},
            {"answer_path": "root.outputs.text"},
            {"answer_path": "root.outputs.cards.-1.body"},
        ),
    ],
)
def test_a_skip_names_the_paths_that_would_work(inputs, paths, advice):
    root = function({"cards": [{"body": "가격 안내"}, {"body": ANSWER}]}, inputs)
    settings = mostly_unread(Counter([read(root, **paths).detail]), 1).settings
    assert tomllib.loads(settings.replace(" and ", "\n")) == advice
    turn = read(root, **advice)
    assert (turn.question, turn.answer) == (QUESTION, ANSWER)


def test_a_path_that_is_only_in_the_way_is_to_be_emptied():
    assert read(function(ANSWER), answer_path="old.outputs").detail.endswith('answer_path = ""')
    assert read(function(ANSWER), answer_path="").answer == ANSWER


def test_no_paths_are_proposed_for_a_crash_or_a_health_check():
    crashed = span("chat", None, None, {"question": QUESTION}, {"note": "it went wrong"}, error="boom")
    skips = [read(crashed), read(span("GET /health", outputs={"status": "ok"}))]
    assert all(isinstance(each, NoTurn) and ADVICE not in each.detail for each in skips)


def test_the_warning_needs_a_majority_and_proposes_only_what_mends_most():
    details = Counter({"no question": 5, f'no answer{ADVICE}answer_path = "a.outputs"': 1})
    assert mostly_unread(details, 12) is None
    assert str(mostly_unread(details, 11)) == "6 of 11 have no question and answer to score: no question."


def test_text_beside_a_pending_call_is_not_proposed_as_the_answer():
    asks = said("Let me look that up.") | {"tool_calls": [{"id": "1", "function": {"name": "get_price"}}]}
    assert ADVICE not in read(function({"messages": [user(), asks]})).detail


def test_a_guard_that_quotes_the_question_is_not_the_one_who_was_asked():
    root = span("POST /chat", ms=1000)
    turn = read(root, model(root, [user(f"Is this safe? {QUESTION}")], "SAFE"), model(root))
    assert (turn.question, turn.answer) == (QUESTION, ANSWER)
