"""Reasons and causes that are stored in English, on Korean pages and in digests."""

import ast
import inspect
import re

import pytest

from tests.support.browser import signed_in
from tests.support.golden_results import golden_run
from tracejury.db.tables.scoring import turns, verdicts
from tracejury.golden import report, targets
from tracejury.settings import load_settings
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.experiments import choosing, comparison, decision, ledger
from tracejury_reporter.translation import translated, wordings
from tracejury_runner import grading

PHRASE = re.compile(r"[A-Za-z]+ [A-Za-z]+ [A-Za-z]+")


def main_text(reply):
    return re.sub(r"<[^>]+>", "\n", reply.text.partition("<main")[2])


def test_each_wording_has_the_placeholders_of_its_english():
    for english, korean in wordings("ko").items():
        assert sorted(re.findall(r"\{\w+\}", english)) == sorted(re.findall(r"\{\w+\}", korean)), english


@pytest.mark.parametrize(
    "source",
    [
        decision,
        comparison,
        targets,
        report.rule_change,
        choosing.finished_runs,
        choosing.choose_pair,
        grading,
    ],
    ids=lambda each: each.__name__,
)
def test_a_new_or_reworded_sentence_needs_its_korean(source):
    nodes = list(ast.walk(ast.parse(inspect.getsource(source))))
    docstrings = [each.value for each in nodes if isinstance(each, ast.Expr)]
    texts = [str(each.value) for each in nodes if isinstance(each, ast.Constant) and each not in docstrings]
    phrases, known = [each for each in texts if PHRASE.search(each)], "\n".join(wordings("ko"))
    assert phrases
    assert [each for each in phrases if each not in known] == []


@pytest.mark.parametrize(
    ("english", "korean"),
    [
        (
            "tokens is better beyond chance, but success fell by the margin of 2.5 points or more",
            "토큰 지표가 우연으로 보기 어려울 만큼 좋아졌습니다. "
            "그러나 성공률이 허용 폭인 2.5포인트 이상 떨어졌습니다",
        ),
        (
            "B has tool calls with no result: 2, dangling citations: 1",
            "B에 결과가 없는 도구 호출 2건, 출처가 없는 인용 1건",
        ),
        (
            "case cost regressed beyond chance in success",
            "cost 케이스의 성공률 지표가 우연으로 보기 어려울 만큼 나빠졌습니다",
        ),
        (
            "Turn 2, compliance gave errored: The judge a/b is silent ({x}). Check judge_api_key.",
            "2번째 턴, compliance 오류: 심사 모델 a/b: 응답하지 않습니다({x}). judge_api_key를 확인하세요.",
        ),
        ("correctness: A has {0} in version 2.", "correctness: A has {0} in version 2."),
        ("a (b: " * 5000, "a (b: " * 5000),
    ],
    ids=range(6),
)
def test_our_words_are_translated_and_names_and_quotations_stay(english, korean):
    assert (translated(english, "ko"), translated(english, "en")) == (korean, english)


def test_comparisons_and_their_refusals_hold_no_english_on_a_korean_page(record):
    old, new = ({f"c{n}": [n < good] for n in range(20)} | {"open": [None]} for good in (20, 5))
    golden_run(record, old, "a", scorer_versions={"compliance": ["1"]})
    golden_run(record, new, "b", scorer_versions={"pii_leak": ["1"]}, must_pass=["compliance"])
    golden_run(record, old, "other", set_name="more")
    record.write(ledger.append, record.read(comparison.compare, load_settings(), "a", "b").summary(), "민")
    client = signed_in(record.db)
    refused = ["b=bb", "b=nothing", "b=a", "b=other", "b=b&target=tokn", "b=b&target=cost"]
    for path in ["/ledger/1", *(f"/compare?a=a&{each}" for each in ["b=b&no_regressions=1", *refused])]:
        text = main_text(client.get(path, headers={"Accept-Language": "ko"}))
        assert set(PHRASE.findall(text)) <= {"a wrong figure"}, path
    assert "success is worse beyond chance" in client.get("/ledger/1").text


def test_why_traces_were_skipped_is_korean_in_the_digest_and_on_the_item(record):
    detail = "no answer found at finish.outputs or in chat messages; the trace has spans plan, act"
    (trace_id,) = record.answers(1, row={"state": "skipped", "reason": "no_answer", "detail": detail})
    record.write(lambda connection: [connection.execute(each.delete()) for each in (turns, verdicts)])
    record.fetched()
    worded = outline(record.digest(), "ko")
    cause = "답변을 찾지 못했습니다. 찾아본 곳: finish.outputs, 대화 메시지. 트레이스의 스팬: plan, act"
    assert worded.alerts[0].endswith(cause)
    assert "제외 사유: 답변 없음 1" in worded.facts
    assert cause in signed_in(record.db).get(f"/review/{trace_id}", headers={"Accept-Language": "ko"}).text
