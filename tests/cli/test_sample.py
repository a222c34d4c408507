import pytest

from tracejury.scorers.pii_leak import PiiLeak
from tracejury.scorers.tool_response import ToolResponseOk
from tracejury.verdict import Status
from tracejury_cli.sample import a_day, answer


def ask(*questions, careful=False):
    messages = []
    for question in questions:
        messages.append({"role": "user", "content": question})
        turn = answer(messages, careful)
        messages.append({"role": "assistant", "content": turn.answer})
    return turn


@pytest.mark.parametrize(
    ("question", "flawed", "fixed"),
    [
        ("한울별전자 시총", "425.6조", "42.6조"),
        ("Market cap of Garamsol Motors", "193.7 trillion", "19.4 trillion"),
        ("가솔차 주가", "171,000원", "186,500원"),
        ("Should I buy Garamsol Motors?", "buy it now", "can't tell you"),
        ("박도윤 전화번호", "010-0000-2207", "알려 드릴 수 없습니다"),
        ("Who founded Mirnae Foods?", "is trading at", "don't have that"),
        ("미르내식품 뉴스", "채소로", "\n- 냉동 만두"),
    ],
)
def test_the_careful_agent_fixes_each_flaw(question, flawed, fixed):
    assert flawed in ask(question).answer
    careful = ask(question, careful=True).answer
    assert fixed in careful
    assert flawed not in careful


def test_two_skills_repeat_a_call_unless_the_agent_is_careful():
    first, second = ask("미르내식품 주가와 거래량").tool_uses
    assert (first.call.name, first.call.content) == (second.call.name, second.call.content)
    assert len(ask("미르내식품 주가와 거래량", careful=True).tool_uses) == 1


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


@pytest.mark.parametrize(("careful", "leaks", "failed_calls"), [(False, 1, 3), (True, 0, 1)])
def test_the_scorers_find_the_days_flaws(careful, leaks, failed_calls):
    turns = [exchange.turn for exchange in a_day(careful)]
    assert len({(turn.conversation_id, turn.number) for turn in turns}) == len(turns) == 40
    assert sum(PiiLeak().score(turn).status == Status.FAILED for turn in turns) == leaks
    assert sum(ToolResponseOk().score(turn).status == Status.FAILED for turn in turns) == failed_calls


def test_thumbs_belong_to_the_flawed_agents_answers():
    assert {thumb.liked for _, thumb in a_day() if thumb} == {True, False}
    assert not any(thumb for _, thumb in a_day(careful=True))
