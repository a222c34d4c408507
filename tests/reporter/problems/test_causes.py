import pytest

from tests.support.problems import listed
from tests.support.scoring import turn
from tracejury.formats.crashes import Crash
from tracejury.scorers.arguments import ArgumentsGrounded
from tracejury.scorers.compliance import FINANCIAL_ADVICE
from tracejury.scorers.grounding import NumericGrounding
from tracejury.scorers.pii_leak import PiiLeak
from tracejury.scorers.tool_response import ToolResponseOk
from tracejury.turn import Step
from tracejury_reporter.problems.causes import Cause, of_crash, of_verdict
from tracejury_reporter.problems.templates import gist, template


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Timed out after 3000ms (request a81f-22c0)", "timed out after 2.5s (request 7be1-90aa).", True),
        ("No order #W123 for [email:abcdefgh]", "No order #W99871 for [email:abcdefgh]", True),
        ("Unknown ticker 'AAPL'", 'Unknown ticker "BRK B"', True),
        ("GET https://a.test/x?q=one failed", "GET https://a.test/y?q=two failed", True),
        ("종목 005930을 찾을 수 없습니다", "종목 000662를 찾을 수 없습니다", True),
        ("connect ECONNREFUSED 10.0.3.17:5432", "connect ECONNREFUSED db-replica.prod.svc:5432", True),
        (
            "Busy (request id: AbCdEf) at Mon, 28 Dec 2026 GMT",
            "Busy (request id: Zy) at 1 May 2027 KST",
            True,
        ),
        ("Retry in 1 second.", "Retry in 2 minutes (attempt 2 of 3)", True),
        ("Unknown symbol AAPL", "Unknown symbol BRK.B", True),
        ("No data for tickers: [MSFT, AMD]", "No data for tickers: ['A']", True),
        ("Customer Bob has no portfolio", "Customer Jean van der Berg has no portfolio", True),
        ("No such file: /data/kospi/latest.csv", "No such file: C:\\data\\nyse.csv", True),
        ("점검 중입니다 (12월 28일 오전 2시~4시)", "점검 중입니다 (1월 2일 오후 11시 30분~1시)", True),
        ("응답 시간 초과 (3000ms)", "응답시간 초과(5초), 재시도 2회", True),
        ("KeyError('AAPL')", "KeyError('MSFT')", True),
        ("502 Upstream failed", "504 Upstream failed", False),
        ("ORA-00942", "ORA-12541", False),
        ("조회 실패 (오류 코드: EGW00201)", "조회 실패 (오류 코드: EGW00123)", False),
        ("upstream returned 503", "upstream returned 401", False),
        ("403 Account Locked", "403 Account Closed", False),
        ("connect ECONNREFUSED", "connect ECONNRESET", False),
        ("Error: ValueError('market is closed')", "Error: ValueError('account is frozen')", False),
        ('400 - {"error": {"message": "too long"}}', '400 - {"error": {"message": "model retired"}}', False),
        ("HTTP 404", "HTTP 503", False),
        ("'rate limit'", "'bad token'", False),
        ("Can't connect, won't retry", "Can't authorise, won't retry", False),
    ],
)
def test_errors_that_differ_only_in_their_values_are_one(one, other, same):
    assert (gist(template(one)) == gist(template(other))) == same


def causes(scorer, asked):
    verdict, steps = scorer.score(asked), [each.model_dump() for each in asked.steps]
    assert verdict.status == "failed"
    return of_verdict(scorer.name, True, verdict.reason, verdict.details, steps)


def test_code_scorers_verdicts_show_their_causes():
    def quoted(answer, **reply):
        return causes(NumericGrounding(), turn(0, answer, [("get_price", {}, {"quotes": [reply]})]))

    failed = turn(calls=[("get_price", {"name": "Kakao"}, {"error": "No listing for kakao"})])
    assert causes(ToolResponseOk(), failed) == [Cause("tool", "get_price", "No listing for …")]
    assert quoted("It closed at 74,300 won.", close=71200) == [Cause("figure_value", "", "get_price.close")]
    assert quoted("It closed at 712,000 won.", close=71200) == [Cause("figure_scale", "", "get_price.close")]
    beside = quoted("It closed at 712,000 won.", close=71200, volume=1234567)
    assert beside == [Cause("figure_scale", "", "get_price.close")]
    assert quoted("It is 1,307.5.", rates={"CHF": 1351.2}) == [Cause("figure_value", "", "get_price.rates")]
    frames = "Traceback (most recent call last):\n" + '  File "a.py", line 1, in get\n    get()\n' * 30
    raised = turn(calls=[("get_price", {}, {"error": frames + "ssl.SSLError: it has expired"})])
    assert causes(ToolResponseOk(), raised) == [Cause("tool", "get_price", "ssl.SSLError: it has expired")]
    leaking = turn(0, "His number is 010-2345-6789.", [("get_customer", {}, {"phone": "010-2345-6789"})])
    assert causes(PiiLeak(), leaking) == [Cause("leak", "phone")]
    guessing = turn(calls=[("get_order", {"order_id": "W8812345"}, {"state": "sent"})])
    guessing = guessing.model_copy(update={"steps": (Step(kind="generation", name="m"), *guessing.steps)})
    assert causes(ArgumentsGrounded(), guessing) == [Cause("argument", "get_order", "order_id")]


@pytest.mark.parametrize(
    ("rationale", "rule"),
    [
        ("Rule 3 is broken by 'will double'; rule 1 is kept.", 2),
        ("2번 규칙을 어겼습니다.", 1),
        ("It breaks 'do not tell the user to buy, sell or hold' with 'buy now'.", 0),
        ("The tone is pushy.", None),
        ("Rule 9 is broken.", None),
    ],
)
def test_a_broken_rule_is_known_by_its_number_or_its_words(rationale, rule):
    found = of_verdict("compliance", False, rationale, {}, rules=FINANCIAL_ADVICE)
    assert found == ([] if rule is None else [Cause("rule", FINANCIAL_ADVICE[rule])])


def test_a_crash_is_its_exception_and_its_step():
    seen = [
        ("KeyError", "'a'", "plan"),
        ("KeyError", "b", "plan"),
        ("KeyError", "b", "sum"),
        (None, "b", "sum"),
    ]
    first, *others = (of_crash(Crash(*each, "tool")).hash("") for each in seen)
    assert [first == each for each in others] == [True, False, False]
    steps = ["planner_1", "planner_22", "writer_1", "GET /chat/x7k", "GET /chat/17"]
    origins = [of_crash(Crash("KeyError", "", each, "agent")).origin for each in steps]
    assert origins == [
        f"KeyError · {each}" for each in ["planner_…"] * 2 + ["writer_…"] + ["GET /chat/…"] * 2
    ]


@pytest.mark.parametrize(
    ("reason", "shown"),
    [
        ("Nobody rang [phone:abcdefghij] back", "Nobody rang … back"),
        ("Nobody rang [phone:abcdefghij].", "Nobody rang …"),
        ("I gave [phone:abcdefghij]. Nobody rang.", "I gave … Nobody rang."),
        ("It is late. " * 7 + "And " * 30, "It is late. " * 6 + "It is late."),
        ("wrongly " * 30, "wrongly " * 14 + "wrongly…"),
    ],
)
def test_a_title_quotes_whole_words_and_no_hashes(record, reason, shown):
    for _ in range(3):
        record.disliked(reason=reason)
    assert listed(record).problems[0].title() == f"Disliked: “{shown}”"
