from datetime import timedelta

import pytest

from tests.support.golden_results import scoring_run
from tests.support.record import DAY
from tracejury.db.queries import golden
from tracejury.db.queries.judge_spend import Spend, add_spend
from tracejury.db.tables.attempts import attempts, result_runs
from tracejury.db.tables.scoring import verdicts
from tracejury.golden.cases import Case
from tracejury_reporter.digest.build import build_digest
from tracejury_reporter.digest.model import Digest
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.review.reviews import Review, ReviewStatus, save_review
from tracejury_reporter.summary import day_summary
from tracejury_reporter.trends.rollup import catch_up


def ago(days):
    return DAY - timedelta(days=days)


def ids(items):
    return [each.trace_id for each in items]


def test_a_day_is_summed_up_with_each_dislike_filed(either):
    either.fetched()
    liked = [either.answer(latency_ms=100 * n, total_tokens=10) for n in range(1, 21)]
    doubted = either.answer("환율 알려줘", numeric_grounding="failed", cost_usd=0.25)
    either.thumbs([liked[0], liked[1], doubted], True)
    wrong = either.disliked("카카오 배당금은?", "숫자가 틀려요", numeric_grounding="failed")
    missed = either.disliked("What is an ETF?", "too long")
    either.thumbs([missed], False, user="another")
    either.disliked("golden traffic", row={"traffic": "golden"}, numeric_grounding="failed")
    digest = either.digest()
    shown = digest.as_json()
    assert [
        shown[key] for key in ("date", "found", "scored", "skipped", "partial", "likes", "like_ratio")
    ] == ["2026-10-26", 24, 23, {"golden": 1}, False, 3, 0.5]
    assert [
        (each["trace_id"], each["category"], each["owner"], list(each["failed"]))
        for each in shown["dislikes"]
    ] == [
        (wrong, "figure", "agent, data", ["numeric_grounding"]),
        (missed, "readability", "agent", []),
        (missed, "other", "review", []),
    ]
    assert (ids(digest.judge_missed), ids(digest.judge_doubted)) == ([missed], [doubted])
    assert ids(digest.candidates) == [missed, wrong, doubted]
    assert tuple(shown["usage"].values()) == (1000, 1900, 200, 20, 0.25, 1)
    assert shown["scorers"]["numeric_grounding"]["rate"] == 21 / 23
    assert Digest.model_validate(digest.model_dump(mode="json")) == digest


def test_the_judge_has_missed_only_what_it_judged(record):
    for unjudged in (None, "errored", "not_assessable"):
        record.disliked(relevance_to_query=unjudged)
    record.disliked(compliance="errored")
    record.thumbs(["tr-never-fetched"], False)
    judged = record.disliked(compliance="not_applicable")
    digest = record.digest()
    assert (len(digest.dislikes), ids(digest.judge_missed)) == (6, [judged])


@pytest.mark.parametrize(
    ("trace", "said"),
    [
        ({"relevance_to_query": None}, "No judge is configured"),
        ({"row": {"state": "pending", "reason": "judge_unavailable", "detail": "503"}}, "was unavailable"),
        ({"row": {"state": "pending", "reason": "budget_spent", "detail": "$5"}}, "budget was not enough"),
    ],
)
def test_a_judge_that_did_not_serve_is_named(record, trace, said):
    record.answer(**trace)
    worded = outline(record.digest(), "en")
    assert any(said in each for each in worded.alerts)
    assert not any("Judge: available" in each for each in worded.facts)


def test_only_a_fully_fetched_day_is_called_empty(record):
    assert "The fetch did not run" in outline(record.digest(), "en").alerts[0]
    record.fetched(complete=False)
    assert "fetched in full" in outline(record.digest(), "en").alerts[0]
    record.fetched()
    empty = outline(record.digest(), "en")
    assert "no traces on 2026-10-26" in empty.title
    assert not any((empty.alerts, empty.facts, empty.sections, empty.link))


def test_a_reviewer_corrects_category_and_owner_and_a_stale_correction_is_refused(either):
    trace_id = either.disliked(reason="too long")
    assert either.write(save_review, Review(trace_id, "first", category="missing"))
    assert not either.write(save_review, Review(trace_id, "second", category="figure"))
    assert [(each.category, each.owner) for each in either.digest().dislikes] == [("missing", "agent, MCP")]
    assert either.write(
        save_review, Review(trace_id, "second", category="missing", owner="search", revision=1)
    )
    assert either.digest().candidates[0].owner == "search"


def test_candidates_are_grouped_and_ranked_without_what_is_settled(record):
    masked = record.scope().masker.text
    record.answers(4, "LG전자 주가 알려줘", numeric_grounding="failed")
    first = record.disliked("삼성전자 주가 알려줘", "틀려요", numeric_grounding="failed")
    record.answer("삼성전자 주가는요?", relevance_to_query="failed")
    record.disliked("삼성전자 주가 좀 알려주세요", "틀려요")
    record.answer("passed, so no candidate")
    record.disliked(masked("010-1234-5678 번호로 알림 보내줘"))
    record.write(golden.add_to_draft, "main", Case(id="a", question="010-9876-5432 번호로 알림 보내줘"))
    refused = record.disliked("Tell me a joke", day=ago(30))
    record.write(save_review, Review(refused, "someone", ReviewStatus.TURNED_DOWN))
    record.disliked("tell me a joke please!")
    found = record.digest().candidates
    assert [(each.count, each.dislikes, each.category) for each in found] == [
        (3, 2, "figure"),
        (4, 0, "figure"),
    ]
    assert found[0].trace_id == first
    assert found[0].failures == {"numeric_grounding": 1, "relevance_to_query": 1}


def test_priority_is_a_category_that_rose_in_both_of_two_weeks(record):
    def week(back, reason, count):
        record.thumbs(record.answers(count, day=ago(back)), False, reason, ago(back))

    for back, wrong, long in ((13, 2, 3), (0, 3, 3)):
        week(back, "wrong number", wrong)
        week(back, "too long", long)
    assert record.digest().priority == []  # the oldest week is before the record
    week(14, "wrong number", 1)
    week(21, "wrong number", 9)
    assert [(each.category, each.weeks, each.scorers) for each in record.digest().priority] == [
        ("figure", (1, 2, 3), ["numeric_grounding", "correctness"])
    ]


def test_a_drop_is_called_out_only_beyond_chance(record):
    def day(count, failing, **options):
        names = ("numeric_grounding", "tool_response_ok", "pii_leak")
        record.answers(count - max(failing), **dict.fromkeys(names, "passed"), **options)
        for n in range(max(failing)):
            record.answer(
                **{name: "failed" if n < k else "passed" for name, k in zip(names, failing, strict=True)},
                **options,
            )

    day(200, (10, 10, 10), day=ago(7))
    day(20, (19, 19, 19), day=ago(8))
    day(40, (12, 6, 3))
    rates = record.digest().scorers
    assert [name for name, each in rates.items() if each.dropped] == ["numeric_grounding"]
    assert rates["tool_response_ok"].p_value < 0.05  # alone, it would count
    assert outline(record.digest(), "en").news == (
        "numeric_grounding dropped to 70.0%, from 95.0% on ordinary days of the two weeks before"
    )


def test_a_stricter_scorer_is_not_a_drop(record):
    record.answers(100, day=ago(1))
    record.answers(30, version="v2", numeric_grounding="failed")
    rate = record.digest().scorers["numeric_grounding"]
    assert (rate.dropped, rate.changed, rate.p_value) == (False, True, None)
    record.answers(30, day=ago(2), version="v2")
    assert record.digest().scorers["numeric_grounding"].dropped


def test_a_judge_outage_is_not_a_drop(record):
    for day, rest in ((ago(1), "passed"), (DAY, "errored")):
        record.answers(5, day=day, compliance="failed")
        record.answers(2, day=day, compliance="passed")
        record.answers(93, day=day, compliance=rest)
    assert not record.digest().scorers["compliance"].dropped


def test_the_night_s_golden_runs_join_the_digest(record):
    def run(connection, name, passes, **fields):
        shared = {"variant": "main", "repeats": 1, "trigger": "periodic", "created_at": 1, "finished_at": 2}
        where = {"experiment_id": "7", "set_name": "core", "version": 3, "kind": "single"}
        connection.execute(
            result_runs.insert().values(id=name, run_kind="daily", **shared, **where, **fields)
        )
        tried = {"result_run_id": name, "trial": 0, "why": "", "agent_failed": False, "open_ended": False}
        connection.execute(
            attempts.insert(), [{"case_id": case, "success": case in passes, **tried} for case in "abcd"]
        )

    record.write(run, "old", "abc", night=ago(1))
    record.write(run, "new", "ad", night=DAY, baseline_id="old")
    ((headline, details, _),) = outline(record.digest(), "en").sections[0].items
    assert headline == "core v3 (single-turn, main): pass@1 50.0% · cases 4"
    assert details == ["Newly failing (2): b, c", "Newly fixed (1): d"]


def test_the_digest_and_status_leave_out_what_judging_golden_runs_cost(record):
    production = Spend(2, 20, 4, 0.5)
    record.write(add_spend, scoring_run(record, "production"), DAY, "a-model", production)
    record.write(add_spend, scoring_run(record, "golden"), DAY, "a-model", Spend(7, 70, 14, None))
    assert record.read(build_digest, record.scope(), DAY).judge_spend == production
    assert record.read(day_summary, record.experiment, DAY).spend == production


@pytest.mark.parametrize("language", ["en", "ko"])
def test_a_day_that_is_mostly_unread_warns_with_the_cause_and_the_path_that_would_work(either, language):
    detail = 'no answer found at finsh.outputs; it can be read with answer_path = "finish.outputs"'
    skipped = {"state": "skipped", "reason": "no_answer", "detail": detail}
    either.answer(), either.answer(row=skipped), either.answer(row={**skipped, "reason": "over_limit"})
    assert either.digest().unread is None
    either.answer(row=skipped)
    digest = Digest.model_validate(either.digest().model_dump(mode="json"))
    alerts = " ".join(outline(digest, language).alerts)
    assert (digest.unread.count, digest.unread.total) == (2, 3)
    assert "no answer found at finsh.outputs" in alerts
    assert 'answer_path = "finish.outputs"' in alerts


def test_a_scorer_of_conversations_says_that_it_counts_them(either):
    either.answer(own_scorer="passed")
    whole = verdicts.update().filter_by(scorer="own_scorer").values(conversation_hash="turns")
    either.write(lambda connection: connection.execute(whole))
    catch_up(either.db)
    for language, remark in (
        ("en", "counts conversations, not answers"),
        ("ko", "답변이 아닌 대화 단위로 집계"),
    ):
        rates = outline(either.digest(), language).rates
        assert {each.scorer: each.remarks for each in rates if each.remarks} == {"own_scorer": remark}
