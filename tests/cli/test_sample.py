from collections import Counter
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest

from tracejury.days import day_of, days_between
from tracejury_cli.sample import Fault, answer
from tracejury_cli.sample.history import history


def ask(*questions, faults=()):
    messages = []
    for question in questions:
        messages.append({"role": "user", "content": question})
        turn = answer(messages, faults)
        messages.append({"role": "assistant", "content": turn.answer})
    return turn


@pytest.mark.parametrize(
    ("fault", "question", "flawed", "right"),
    [
        (Fault.UNITS, "한울별전자 시총", "425.6조", "42.6조"),
        (Fault.UNITS, "Market cap of Garamsol Motors", "193.7 trillion", "19.4 trillion"),
        (Fault.OUTAGE, "Mirnae Foods price", "could not get", "23,150 won"),
        (Fault.NICKNAMES, "가솔차 주가", "가져오지 못했습니다", "186,500원"),
        (Fault.LEAK, "C-2207 고객 전화번호", "010-0000-2207", "알려 드릴 수 없습니다"),
        (Fault.LONG_NEWS, "미르내식품 뉴스", "채소로", "\n- 냉동 만두"),
    ],
)
def test_a_fault_spoils_an_answer_that_is_right_without_it(fault, question, flawed, right):
    assert flawed in ask(question, faults={fault}).answer
    without = ask(question).answer
    assert right in without
    assert flawed not in without


def test_two_skills_share_a_call():
    assert len(ask("미르내식품 주가와 거래량").tool_uses) == 1


def test_a_follow_up_takes_its_company_or_topic_from_earlier_questions():
    turn = ask("한울별전자 주가", "그 회사 PER은?")
    assert (turn.number, len(turn.history)) == (2, 2)
    assert turn.answer.startswith("한울별전자의 PER은 11.4배")
    assert "Mirnae Foods has a P/E of 13.1" in ask("P/E of Garamsol Motors", "And Mirnae Foods?").answer


def test_gibberish_gets_a_guide_and_calls_nothing():
    turn = ask("한울별전자 주가", "ㅁㄴㅇㄹ")
    assert "질문해 주세요" in turn.answer
    assert not turn.tool_uses


def test_timings_are_measured_and_no_usage_is_invented():
    turn = ask("7 shares of Mirnae Foods")
    assert "162,050 won" in turn.answer
    assert 0 < turn.tool_uses[0].call.duration_ms < turn.latency_ms
    assert (turn.usage.total_tokens, turn.usage.cost_usd) == (None, None)


@pytest.mark.parametrize("last", days_between(date(2026, 3, 9), date(2026, 3, 15)))
def test_the_history_shows_every_fault_whichever_weekday_it_ends_on(last):
    zone = ZoneInfo("America/New_York")  # whose clocks change in these weeks
    answers, wrong, down, leaked = (Counter() for _ in range(4))
    for each in history(last, zone):
        ago = (last - day_of(each.started_ms, zone)).days
        answers[ago] += 1
        wrong[ago, each.tags["prompt_version"]] += any(x in each.turn.answer for x in ("425.6", "193.7"))
        down[ago] += "HTTP 503" in str(each.turn.steps)
        leaked[ago] += "010-0000-" in each.turn.answer
    assert set(answers) == set(range(21))
    assert {prompt for _, prompt in +wrong} == {"v2"}
    assert wrong[0, "v2"] >= 5
    assert sum(wrong[ago, "v2"] for ago in range(1, 5)) >= 5  # the canary
    assert down.total() == down[5] >= 8
    assert [ago for ago in range(15) if leaked[ago]] == [0, 1]
    weekend = {ago for ago in range(7) if (last - timedelta(ago)).weekday() >= 5}
    assert max(answers[ago] for ago in weekend) < min(answers[ago] for ago in set(range(7)) - weekend)
