from datetime import timedelta

import pytest

from tests.support.browser import TOKEN
from tests.support.problems import decide, listed, restate, tool_failures
from tests.support.record import DAY
from tests.support.runtime import eventually, runtime_for
from tracejury.days import bounds_ms
from tracejury.db.queries import crashes
from tracejury.db.tables.problems import unfiled
from tracejury.erasure import EXPIRED, erasing
from tracejury.erasure.rewriting import Clearing
from tracejury.errors import BadInput
from tracejury.formats.crashes import Crash
from tracejury_reporter.app import reporter_service
from tracejury_reporter.problems import filing
from tracejury_reporter.problems.listing import list_problems
from tracejury_reporter.review import reviews

NEXT = DAY + timedelta(days=1)
SLOW = ["Timed out after 31 s|Timed out after 32 s", "Timed out after 30 s"]


def counts(listing):
    return [(each.id, each.answers, each.state) for each in listing.problems]


def test_an_outage_is_one_problem_with_each_answer_once_and_its_dislikes(either):
    ids = tool_failures(either, *SLOW, relevance_to_query="failed", row={"user_hash": "one"})
    tool_failures(either, *SLOW, row={"traffic": "golden"})
    for user in ("a", "b"):
        either.thumbs(ids[:1], False, "no price", user=user)
    listing = listed(either)
    (problem,) = listing.as_json()["problems"]
    assert problem["title"] == "Tool error: get_price: “Timed out after … s”"
    assert [problem[name] for name in ("answers", "users", "dislikes", "owner")] == [2, 1, 1, "agent, MCP"]
    assert (sorted(problem["trace_ids"]), listing.stragglers) == (ids, [])


def test_a_problem_keeps_its_id_through_days_and_scoring_again(record):
    ids = tool_failures(record, *SLOW)
    assert counts(listed(record)) == [(1, 2, "new")]
    tool_failures(record, "Timed out after 9 s", day=NEXT)
    restate(record, ids[:1], "tool_response_ok", version="v2")
    restate(record, ids[1:], "tool_response_ok", status="passed")
    assert counts(listed(record, NEXT)) == [(1, 1, "ongoing")]
    both = listed(record, DAY, NEXT)
    assert both.daily(both.problems[0]) == {DAY: 1, NEXT: 1}


def test_only_what_changed_is_read_again(record, monkeypatch):
    tool_failures(record, *SLOW)
    listed(record)
    read, evidence_of = [], filing.evidence_of
    monkeypatch.setattr(filing, "evidence_of", lambda *given: read.extend(given[2]) or evidence_of(*given))
    (new,) = tool_failures(record, "Timed out after 1 s")
    assert (counts(listed(record)), read) == ([(1, 3, "new")], [(new, "tool_response_ok")])


def test_answers_that_pass_cost_filing_nothing(either):
    either.thumbs(either.answers(5), True)
    queued = either.read(lambda connection: connection.execute(unfiled.select()).all())
    assert queued == []


def test_an_overruled_verdict_leaves_its_problem_unless_a_reviewer_stands_by_it(either):
    ids = tool_failures(either, *SLOW, *SLOW)
    either.thumbs(ids[:1], False, "rude")
    assert counts(listed(either)) == [(1, 4, "new")]
    either.write(reviews.give_verdict, ids[0], "tool_response_ok", "kim", True)
    restate(either, ids, "tool_response_ok")
    assert (counts(listed(either)), listed(either).stragglers) == ([(1, 3, "new")], ids[:1])
    either.write(reviews.give_verdict, ids[0], "tool_response_ok", "lee", False)
    assert (counts(listed(either)), listed(either).stragglers) == ([(1, 4, "new")], [])


def test_a_tool_error_counts_in_its_outage_when_another_step_crashes_on_it(record):
    ids = tool_failures(record, *SLOW, *SLOW)
    for trace_id in ids[:2]:
        record.write(crashes.add, trace_id, Crash("KeyError", "'close'", "plan", "agent"))
    assert [(each.kind, each.answers) for each in listed(record).problems] == [("tool", 4), ("exception", 2)]


def test_only_an_answer_given_after_resolving_regresses(record):
    tool_failures(record, *SLOW)
    listed(record)
    midnight = bounds_ms(NEXT, record.scope().settings.zone)[0] / 1000
    decide(record, "resolve", 1, midnight - 1)
    tool_failures(record, *SLOW)  # scored late
    assert (counts(listed(record)), counts(listed(record, closed_too=True))) == ([], [(1, 4, "resolved")])
    tool_failures(record, *SLOW, day=NEXT)
    assert counts(listed(record, NEXT)) == [(1, 2, "regressed")]
    decide(record, "resolve", 1, midnight + 86_400)
    assert counts(listed(record, NEXT, closed_too=True)) == [(1, 2, "resolved")]
    decide(record, "ignore", 1)
    assert (listed(record, NEXT).problems, listed(record, NEXT).stragglers) == ([], [])


def test_merged_problems_count_an_answer_once_and_can_be_parted(either):
    tool_failures(either, "timed out", "timed out|refused", "refused")
    assert counts(listed(either)) == [(1, 2, "new"), (2, 2, "new")]
    decide(either, "merge", 2, 1)
    decide(either, "merge", 1, 2)  # which is no cycle
    decide(either, "rename", 2, "Ask 010-2345-6789")
    tool_failures(either, "refused")
    assert counts(listed(either)) == [(1, 4, "new")]
    assert listed(either).problems[0].title().startswith("Ask [phone:")
    decide(either, "reopen", 2)
    assert counts(listed(either)) == [(2, 3, "new"), (1, 2, "new")]
    for arguments, message in (((1, 1), "into itself"), ((1, 10**30), "no problem")):
        with pytest.raises(BadInput, match=message):
            decide(either, "merge", *arguments)


def test_many_causes_with_one_answer_each_are_counted_together(record):
    tool_failures(record, "apple", "pear")
    assert len(listed(record).problems) == 2
    tool_failures(record, "plum", "fig", "lime", "date", *SLOW)
    listing = listed(record)
    assert ([each.answers for each in listing.problems], len(listing.stragglers)) == ([2], 6)


def test_a_crash_is_filed_by_its_exception_and_not_by_the_tool_too(record):
    for trace_id in tool_failures(record, *SLOW):
        record.write(crashes.add, trace_id, Crash("KeyError", "'close'", "get_price", "tool"))
    assert [each.title() for each in listed(record).problems] == ["Crash: KeyError · get_price: “'close'”"]


def test_dislikes_are_grouped_by_their_words_and_later_ones_join(either):
    long = ["답변이 너무 길어요", "답변이 너무 길어서 못 읽겠어요", "너무 길어요 답변이"]
    cards = [
        "My new card has not arrived",
        "my card still has not arrived",
        "Why has my new card not arrived?",
    ]
    for reason, question in zip(long, ["환율 알려줘", "적금 금리는?", "코스피 전망"], strict=True):
        either.disliked(question, reason)
    for question in cards[:2]:
        either.disliked(question)
    alone = either.disliked("Who founded the bank?", "wrong")
    first = listed(either)
    assert (counts(first), len(first.stragglers)) == ([(1, 3, "new")], 3)
    assert first.problems[0].category == "readability"
    either.disliked(cards[2], day=NEXT)
    late = either.disliked("배당일 언제야", "답변이 너무 길어요!", day=NEXT)
    both = listed(either, DAY, NEXT)
    assert (counts(both), both.stragglers) == ([(1, 4, "new"), (2, 3, "new")], [alone])
    either.thumbs([late], True, day=NEXT)
    assert counts(listed(either, NEXT)) == [(2, 1, "ongoing")]


def test_terse_korean_is_grouped_by_its_stems_and_not_by_its_endings(record):
    said = [
        ["이체 한도 늘리고 싶어요", "하루 이체한도가 얼마예요", "이체 한도를 초과했다고 나와요"],
        ["적금을 해지하고 싶어요", "정기적금 해지 방법", "적금 해지하면 이자가 얼마예요"],
    ]
    ids = [[record.disliked(each) for each in questions] for questions in said]
    record.disliked("주소를 바꾸고 싶어요")
    assert sorted(sorted(each["trace_ids"]) for each in listed(record).as_json()["problems"]) == ids


@pytest.mark.parametrize("marker", [EXPIRED, "[erased]"])
def test_a_problem_outlives_its_text_and_its_title_does_not(record, marker):
    ids = tool_failures(record, "zebracorn is away", "zebracorn is away")
    assert "zebracorn" in listed(record).problems[0].title()
    record.write(erasing.erase, Clearing(marker, record.scope().settings, frozenset(ids)))
    record.thumbs(ids, False)
    assert [(each.title(), each.answers) for each in listed(record).problems] == [
        ("Tool error: get_price", 2)
    ]


async def test_the_reporter_files_a_thumb_that_comes_while_it_runs(record, nats):
    def stragglers():
        return len(record.read(list_problems, record.scope(), DAY, DAY).stragglers)

    record.disliked()
    async with (
        runtime_for(record.db, nats, experiment="advisor", review_token=TOKEN) as runtime,
        reporter_service(runtime).running(),
    ):
        await eventually(lambda: stragglers() == 1)
        record.disliked()
        await eventually(lambda: stragglers() == 2)


def test_rationales_are_grouped_and_stay_so_when_the_judge_words_them_anew(record):
    said = [
        f"The user asked about {each}, but the answer promotes a credit card."
        for each in ("tax", "gold", "fees")
    ]
    said += [f"질문은 {each}인데 답변은 인사말만 하고 끝납니다." for each in ("환율", "배당", "수수료")]
    ids = record.answers(6, lambda n: "", relevance_to_query="failed")
    for trace_id, reason in zip(ids, said, strict=True):
        restate(record, [trace_id], "relevance_to_query", reason=reason)
    before = listed(record).as_json()["problems"]
    assert sorted(sorted(each["trace_ids"]) for each in before) == [ids[:3], ids[3:]]
    restate(record, ids, "relevance_to_query", reason="Off topic.")
    assert [each["trace_ids"] for each in listed(record).as_json()["problems"]] == [
        each["trace_ids"] for each in before
    ]
