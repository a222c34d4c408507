import json

import pytest

from tests.support.traces import in_memory, log_turn, make_turn, span
from tracejury.formats.reader import Reader
from tracejury.formats.supplied import with_supplied
from tracejury.formats.transcripts import read_transcripts
from tracejury.scorers.arguments import ArgumentsGrounded
from tracejury.settings import load_settings

ASKED, DONE = {"role": "user", "content": "Send it."}, {"role": "assistant", "content": "Done."}
REPLY = {"role": "tool", "tool_call_id": "1", "content": "ok"}
ID = {"account_id": "AC-7781"}


def calling(arguments):
    function = {"name": "send", "arguments": json.dumps(arguments)}
    return {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]}


def tools(**schema):
    parameters = {"type": "object", "properties": {"account_id": schema}}
    return [{"type": "function", "function": {"name": "send", "parameters": parameters}}]


def status(written, ran, request=(), **attributes):
    root = span("agent", None, "AGENT", {"messages": [ASKED]}, {"messages": [DONE]}, ms=1000)
    first = {"messages": [ASKED], **dict(request)}
    spans = [
        root,
        span("chat", root, "CHAT_MODEL", first, {"choices": [{"message": calling(written)}]}, **attributes),
        span("send", root, "TOOL", ran, "ok"),
        span("chat", root, "CHAT_MODEL", {"messages": [ASKED, calling(written), REPLY]}, DONE),
    ]
    turn = Reader(load_settings()).read(in_memory(spans))
    return ArgumentsGrounded().score(turn).status


def test_an_id_that_the_applications_code_added_or_replaced_is_not_invented():
    assert status({}, ID) == "passed"
    assert status({"account_id": "me"}, ID) == "passed"
    assert status(ID, ID) == "failed"
    assert status({"account_id": "ac7781"}, ID) == "failed"
    assert status({"order_id": "A1001"}, {"order_id": "A1001", **ID}) == "failed"


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"enum": ["AC-7780", "AC-7781"]}, "passed"),
        ({"description": "정산 계좌는 AC-7781입니다."}, "passed"),
        ({"description": "An account, e.g. AC-1. The house account is AC-7781."}, "passed"),
        ({"description": "The account, such as 'AC-7781'."}, "failed"),
        ({"description": "The account, e.g. AC-7781"}, "failed"),
        ({"description": "계좌 (예: AC-7781)"}, "failed"),
        ({"examples": ["AC-7781"]}, "failed"),
        ({"default": "AC-77810"}, "failed"),
    ],
    ids=str,
)
def test_an_id_in_a_tools_definition_is_given_unless_it_is_an_example(schema, expected, tmp_path):
    assert status(ID, ID, {"tools": tools(**schema)}) == expected
    assert status(ID, ID, **{"mlflow.chat.tools": tools(**schema)}) == expected
    file = tmp_path / "chats.jsonl"
    file.write_text(json.dumps({"messages": [ASKED, calling(ID), REPLY, DONE], "tools": tools(**schema)}))
    (transcript,) = read_transcripts(file)
    assert ArgumentsGrounded().score(transcript.turns[0]).status == expected


def test_an_imported_turn_keeps_what_was_supplied(store, experiment):
    turn = make_turn(tools=[("send", ID, "ok")])
    turn = turn.model_copy(update={"steps": with_supplied(turn.steps, tools(const="AC-7781"))})
    trace = store.trace(log_turn(store, experiment, turn=turn))
    assert Reader(load_settings()).read(trace).steps[0].supplied == ("account_id",)
