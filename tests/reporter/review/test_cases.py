"""From an answer to its case in the draft."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.runtime import rows
from tracejury.db.queries.golden import draft_cases, import_cases, load_version, publish
from tracejury.db.tables.reviews import reviews
from tracejury.db.tables.scoring import turns
from tracejury.errors import BadInput
from tracejury.golden.cases import Case
from tracejury_cli.commands.review import open_review
from tracejury_reporter.review.filing import last_used_set

FOLLOW_UP = "그 종목 PER은?"


def accept(trace_id, reviewer="a", set_name=None, **cells):
    cells = {"expected_answer": "12.4", **cells}
    return open_review(reviewer).decide("accept", trace_id, None, cells=cells, set_name=set_name)


def follow_up(record, *earlier):
    trace_id = record.disliked(FOLLOW_UP)
    said = [
        {"role": role, "content": text}
        for each in earlier
        for role, text in (("user", each), ("assistant", "네"))
    ]
    record.write(lambda connection: connection.execute(turns.update().values(context={"history": said})))
    return trace_id


def published(record):
    record.write(publish, "reviewed")
    (scenario,) = record.read(load_version).scenarios
    return [(each.question, each.expectations.expected_answer) for each in scenario.turns]


def test_a_follow_up_becomes_a_conversation_whose_last_turn_has_the_expectations(either):
    trace_id = follow_up(either, "삼성전자 주가는?", "표로\n\n보여줘")
    accept(trace_id, earlier="")
    assert [(each.question, each.conversation) for each in either.read(draft_cases, "reviewed")] == [
        (FOLLOW_UP, None)
    ]
    open_review().decide("take_back", trace_id, None)
    accept(trace_id)
    assert published(either) == [("삼성전자 주가는?", None), ("표로\n보여줘", None), (FOLLOW_UP, "12.4")]
    with pytest.raises(BadInput, match="only be reworded or added to"):
        accept(trace_id, earlier="삼성전자 주가는?")
    accept(trace_id, earlier="안녕\n\nLG전자 주가는?\n\n표로")
    assert [each for each, _ in published(either)] == ["안녕", "LG전자 주가는?", "표로", FOLLOW_UP]


def test_without_a_history_the_earlier_questions_come_from_the_conversations_traces(either):
    chat = {"conversation_id": "c-1"}
    either.answer("[phone:abcdefghij]의 종목은?", row=chat)
    either.answer("다른 대화", row={"conversation_id": "c-2"})
    trace_id = either.disliked(FOLLOW_UP, row=chat)
    either.answer("나중 질문", row=chat)
    assert open_review().item(trace_id).earlier == ["[phone:abcdefghij]의 종목은?"]
    with pytest.raises(BadInput, match="stands for masked"):
        accept(trace_id)


def test_a_saved_category_reaches_the_drafted_case_and_a_drafted_change_can_be_taken_back(record):
    trace_id, review = follow_up(record, "삼성전자 주가는?"), open_review()
    accept(trace_id)
    review.decide("assign", trace_id, None, category="missing")
    assert [each.category for each in record.read(draft_cases, "reviewed")] == ["missing"] * 2
    published(record)
    assert accept(trace_id, expected_answer="13").filed.drafted
    item = review.decide("take_back", trace_id, None)
    assert (item.entry.status, item.cells.expected_answer, item.filed.drafted) == ("accepted", "12.4", [])


def test_the_set_that_is_offered_is_the_one_last_used(either):
    for name in ("alpha", "beta", "gamma"):
        either.write(import_cases, name, [Case(id="1", question="?")], "cases.csv")
    with pytest.raises(BadInput, match="choose one of alpha, beta, gamma"):
        accept(either.disliked())
    accept(either.disliked(), "a", "gamma")
    accept(either.disliked(), "b", "beta")
    assert [either.read(last_used_set, "7", each) for each in "abc"] == ["gamma", "beta", "beta"]


def test_one_decision_sent_twice_at_once_is_made_once(either):
    trace_id, sessions = either.disliked(), [open_review("a") for _ in range(4)]
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(lambda each: each.decide("accept", trace_id, 0, cells={"guidelines": "a, b"}), sessions)
        )
    assert [each.revision for each in rows(either.db, reviews)] == [1]
