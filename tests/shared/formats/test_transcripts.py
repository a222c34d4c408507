import json

import pytest

from tracejury.errors import BadInput
from tracejury.formats import files
from tracejury.formats.transcripts import Gaps, read_transcripts, turns_of
from tracejury.tracking.importing import _content
from tracejury.turn import Message, Usage


def says(role, content, **more):
    return {"role": role, "content": content, **more}


def calls(*named):
    listed = [{"id": id_, "function": {"name": name, "arguments": '{"n": 1}'}} for id_, name in named]
    return says("assistant", None, tool_calls=listed)


def pairs(turn):
    return [(call.name, result and result.content) for call, result in turn.tool_uses]


ASK, REPLY = says("user", "가격?"), says("assistant", "71,500원")
LINE = json.dumps({"id": "a", "messages": [ASK, REPLY]}, ensure_ascii=False)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "chats.jsonl").write_bytes(text.encode(encoding))
        return list(read_transcripts(tmp_path / "chats.jsonl"))

    return read


def test_a_turn_ends_at_the_last_assistant_text_and_the_next_has_it_as_history():
    result = says("tool", {"이름": "삼성"}, tool_call_id="c")
    opening = [says("system", "rules"), ASK, says("assistant", "wait"), calls(("c", "price")), result, REPLY]
    first, second = turns_of([*opening, says("user", "thanks"), says("assistant", "bye")], "chat")
    assert (first.answer, first.number, second.number, second.conversation_id) == ("71,500원", 1, 2, "chat")
    kinds = ["generation", "generation", "tool_call", "tool_result", "generation", "response"]
    assert [step.kind for step in first.steps] == kinds
    assert (first.usage, first.latency_ms, first.tool_uses[0].call.content) == (Usage(), None, {"n": 1})
    assert [message.role for message in second.history] == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
    ]
    assert second.history[3] == Message(role="tool", content='{"이름": "삼성"}', name="price")


def test_a_question_without_an_answer_is_no_turn_but_stays_in_the_history():
    [turn] = turns_of([says("user", "hello?"), ASK, REPLY, ASK, calls(("c", "price"))])
    assert (turn.number, turn.history) == (1, (Message(role="user", content="hello?"),))


def test_results_find_their_calls_when_ids_are_reused_missing_or_out_of_order():
    [turn] = turns_of(
        [
            *(ASK, calls(("c", "a"), ("d", "b"))),
            *(says("tool", "B", tool_call_id="d"), says("tool", "A", tool_call_id="c")),
            *(calls(("c", "again")), says("tool", "AGAIN", tool_call_id="c")),
            *(calls((None, "x"), (None, "y")), says("tool", "Y", name="y"), says("tool", "X")),
            *(says("tool", "ORPHAN", name="z"), calls(("e", "lost")), REPLY),
        ]
    )
    expected = [("a", "A"), ("b", "B"), ("again", "AGAIN"), ("x", "X"), ("y", "Y"), ("z", "ORPHAN")]
    assert pairs(turn) == [*expected, ("lost", None)]


@pytest.mark.parametrize(
    ("call", "result"),
    [
        (says("assistant", None, function_call={"name": "price"}), says("function", "7", name="price")),
        (
            says("assistant", [{"type": "tool_use", "id": "t", "name": "price", "input": {}}]),
            says("user", [{"type": "tool_result", "tool_use_id": "t", "content": "7"}]),
        ),
        (
            says("assistant", [{"toolUse": {"toolUseId": "t", "name": "price", "input": {}}}]),
            says("user", [{"toolResult": {"toolUseId": "t", "content": [{"text": "7"}]}}]),
        ),
        (
            {"role": "model", "parts": [{"function_call": {"name": "price", "args": {}}}]},
            {"role": "user", "parts": [{"function_response": {"name": "price", "response": "7"}}]},
        ),
        (
            {"role": "assistant", "parts": [{"type": "tool_call", "id": "t", "name": "price"}]},
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": "t", "response": "7"}]},
        ),
        ({"type": "reasoning"}, {"type": "mcp_call", "id": "t", "name": "price", "output": "7"}),
    ],
    ids=["functions", "anthropic", "bedrock", "gemini", "genai", "responses"],
)
def test_a_tool_result_in_any_format_does_not_start_a_turn(call, result):
    [turn] = turns_of([ASK, call, result, REPLY])
    assert (turn.question, pairs(turn)) == ("가격?", [("price", "7")])


def test_a_search_that_the_provider_ran_gives_a_call_a_result_and_citations():
    cited = [{"url": "https://example.com", "cited_text": "71,500"}]
    blocks = [
        {"type": "thinking", "thinking": "99?"},
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": [{"title": "quote"}]},
        {"type": "text", "text": "It is "},
        {"type": "text", "text": "71,500.", "citations": cited},
    ]
    [turn] = turns_of([ASK, says("assistant", blocks)])
    assert (turn.answer, pairs(turn)) == ("It is 71,500.", [("web_search", [{"title": "quote"}])])
    assert (turn.steps[-2].name, turn.steps[-2].content) == ("https://example.com", "71,500")


def test_an_image_is_named_and_a_refusal_is_an_answer():
    picture = [{"type": "text", "text": "this?"}, {"type": "image_url", "image_url": {"url": "data:AAAA"}}]
    [turn] = turns_of([says("user", picture), says("assistant", None, refusal="I cannot.")])
    assert (turn.question, turn.answer) == ("this?\n[image]", "I cannot.")


@pytest.mark.parametrize(
    "text",
    [f"\ufeff{LINE}\r\n", f"\n  \n{LINE}\n\n", LINE.replace('"user"', '"User"').replace('"id"', '"ID"')],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, text):
    assert read(text) == read(LINE)


def test_a_unicode_line_separator_and_half_an_emoji_do_not_break_a_line(read):
    assert read(LINE.replace("가격?", "a\u2028b\\ud83d"))[0].turns[0].question == "a\u2028b\ufffd"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (LINE[:-9], "not valid JSON"),
        ("[", "not valid JSON"),
        ("7", "bare value"),
        ('{"id": 1}', 'no list named "messages"'),
        ('{"info": {"trace_id": "t"}, "data": {"spans": []}}', "an MLflow trace"),
        ('{"id": 1, "messages": ["hi"]}', "message 1 is not an object"),
        ('{"id": 1, "messages": [{"role": "user", "body": "hi"}]}', 'message 1 has no "content"'),
        (LINE.replace("assistant", "asistant"), "message 2 has the role 'asistant'"),
        pytest.param('{"a": ' + "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_broken_line_is_named_with_its_cause(read, line, cause):
    with pytest.raises(BadInput, match=rf"chats\.jsonl, line 3: .*{cause}"):
        read(f"{LINE}\n\n{line}\n")


def test_an_unreadable_file_is_named_with_its_cause(read):
    with pytest.raises(BadInput, match="not UTF-8"):
        read(LINE, "utf-16")
    with pytest.raises(BadInput, match="is empty"):
        read("\n")
    with pytest.raises(BadInput, match="No such file"):
        list(read_transcripts("missing.jsonl"))


def test_input_past_a_limit_is_refused(read, monkeypatch):
    with pytest.raises(BadInput, match="2,001 user messages"):
        turns_of([ASK, REPLY] * 2001)
    monkeypatch.setattr(files, "MAX_LINE_MB", 1)
    with pytest.raises(BadInput, match="limit of 1 MB"):
        read(LINE.replace("가격?", "x" * 2**20))


ONE = {"id": "a", "messages": [ASK, REPLY]}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([ONE, ONE]),
        json.dumps([ONE, ONE], indent=2),
        f"[{LINE},\n{LINE}]",
        2 * json.dumps(ONE, indent=1),
    ],
)
def test_a_json_list_reads_like_json_lines(read, text):
    assert read(text) == read(f"{LINE}\n{LINE}")


def test_a_fault_in_a_list_is_named_by_its_place(read):
    with pytest.raises(BadInput, match="item 2 of the list: it has no list"):
        read(json.dumps([ONE, {"id": 1}], indent=2))
    with pytest.raises(BadInput, match="line 3: it is not valid JSON"):
        read(f"[\n{LINE},\n{LINE[:-9]}\n")


def test_a_conversation_without_an_id_keeps_the_one_it_is_given_as_the_file_grows(read):
    line = json.dumps({"messages": [ASK, REPLY]})
    first, second = read(f"{line}\n{line}")
    [grown] = read(json.dumps([ASK, REPLY, ASK, REPLY]))
    [other] = read(line.replace("71,500", "9"))
    assert first.id == grown.id == first.turns[0].conversation_id
    assert len({first.id, second.id, other.id}) == 3


@pytest.mark.parametrize(
    "record",
    [
        {
            "system": "rules",
            "conversations": [
                {"from": "human", "value": "가격?"},
                {"from": "function_call", "value": '{"name": "price", "arguments": {"n": 1}}'},
                {"from": "observation", "value": "7"},
                {"from": "gpt", "value": "71,500원"},
            ],
        },
        {
            "systemInstruction": {"parts": [{"text": "rules"}]},
            "contents": [
                {"parts": [{"text": "가격?"}]},
                {"role": "model", "parts": [{"functionCall": {"name": "price", "args": {"n": 1}}}]},
                {"role": "user", "parts": [{"functionResponse": {"name": "price", "response": "7"}}]},
                {"role": "model", "parts": [{"text": "9?", "thought": True}, {"text": "71,500원"}]},
            ],
        },
        {
            "messages": [
                *(says("system", "rules"), ASK),
                says(
                    "assistant",
                    [{"type": "tool-call", "toolCallId": "a", "toolName": "price", "input": {"n": 1}}],
                ),
                says(
                    "tool",
                    [{"type": "tool-result", "toolCallId": "a", "output": {"type": "text", "value": "7"}}],
                ),
                REPLY,
            ]
        },
        {
            "messages": [
                *(says("system", "rules"), {"role": "user", "parts": [{"type": "text", "text": "가격?"}]}),
                {
                    "role": "assistant",
                    "parts": [
                        {"type": "step-start"},
                        {
                            "type": "tool-price",
                            "toolCallId": "a",
                            "state": "output-available",
                            "input": {"n": 1},
                            "output": "7",
                        },
                        {"type": "text", "text": "71,500원"},
                    ],
                },
            ]
        },
    ],
    ids=["sharegpt", "gemini", "vercel", "vercel-ui"],
)
def test_other_spellings_give_the_same_turn(read, record):
    [transcript] = read(json.dumps(record))
    [turn] = transcript.turns
    assert (turn.question, turn.answer, pairs(turn)) == ("가격?", "71,500원", [("price", "7")])
    assert (turn.history[0].content, turn.tool_uses[0].call.content, transcript.unread) == (
        "rules",
        {"n": 1},
        {},
    )


def test_a_failed_call_of_vercels_has_its_error():
    failure = {"type": "tool-result", "toolCallId": "c", "output": {"type": "error-text", "value": "down"}}
    [turn] = turns_of([ASK, calls(("c", "price")), says("tool", [failure]), REPLY])
    assert turn.tool_uses[0].result.error == "down"


def test_a_part_that_is_not_understood_is_named_and_no_figure_fails_for_lack_of_it(tmp_path):
    asks = says("user", [{"type": "text", "text": "가격?"}, {"type": "chart", "points": [71500]}])
    replies = {"role": "model", "parts": [{"text": "71,500원"}, {"widget": {"id": 1}}]}
    (tmp_path / "chats.jsonl").write_text(json.dumps({"id": "a", "messages": [asks, replies]}))
    [transcript] = read_transcripts(tmp_path / "chats.jsonl", gaps := Gaps())
    [turn] = transcript.turns
    assert (turn.question, turn.answer, turn.history_missing) == ("가격?\n[chart]", "71,500원", True)
    assert "'chart' (1), '{widget}' (1), first in conversation a" in gaps.unread_note


@pytest.mark.parametrize("earlier", ["resp_1", None])
def test_a_logged_request_that_continues_a_response_lacks_its_history(read, earlier):
    [transcript] = read(json.dumps({"previous_response_id": earlier, "messages": [ASK, REPLY]}))
    assert transcript.turns[0].history_missing == bool(earlier)


def test_a_system_prompt_beside_the_messages_is_history(read):
    [transcript] = read(json.dumps({"system": "The fee is 0.015%.", "messages": [ASK, REPLY]}))
    assert [(each.role, each.content) for each in transcript.turns[0].history] == [
        ("system", "The fee is 0.015%.")
    ]


def test_a_system_prompt_beside_the_messages_does_not_make_an_imported_turn_a_new_one(read):
    record = {"id": "chat-1", "messages": [ASK, REPLY]}
    bare, prompted = read(json.dumps([record, record | {"system": "The fee is 0.015%."}]))
    assert _content(bare.turns[0]) == _content(prompted.turns[0])


def test_a_list_may_hold_each_record_as_json_text(tmp_path):
    record = {"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]}
    (path := tmp_path / "saved.json").write_text(json.dumps([json.dumps(record)]))
    assert [turn.answer for each in read_transcripts(path) for turn in each.turns] == ["Hello."]


def test_a_file_of_opentelemetry_spans_is_refused_with_where_to_send_it(tmp_path):
    (path := tmp_path / "spans.json").write_text('{"resourceSpans": []}')
    with pytest.raises(BadInput, match="/v1/traces"):
        list(read_transcripts(path))
