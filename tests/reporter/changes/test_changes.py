import json
import time
from datetime import timedelta

import pytest

from tests.reporter.trends.test_pages import add_calls, card, link, reviewed, words
from tests.support.browser import signed_in
from tests.support.problems import decide, listed, tool_failures
from tests.support.record import DAY
from tests.support.slack import words as slack_words
from tests.support.tags import tagged
from tracejury.days import bounds_ms
from tracejury.db.tables.alerts import alerts
from tracejury.db.tables.problems import problems
from tracejury.db.tables.scoring import traces
from tracejury_cli.views.reporting import show_digest
from tracejury_reporter.changes.wording import worded
from tracejury_reporter.digest.markdown import to_markdown
from tracejury_reporter.digest.model import Digest
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.digest.slack import to_slack
from tracejury_reporter.problems.upkeep import update_problems
from tracejury_reporter.trends.rollup import LARGE, Roller, catch_up_for_digest


def ago(days):
    return DAY - timedelta(days)


def found(record, *kinds):
    update_problems(record.db, record.scope())
    return [each for each in record.digest().changes.found if not kinds or each.kind in kinds]


def execute(record, statement):
    record.write(lambda connection: connection.execute(statement))


def mixed(record, day, count, fails, **options):
    """Answers in order of time, of which `numeric_grounding` fails those that `fails` picks by number."""
    failing = [n for n in range(count) if fails(n)]
    ids = [f"tr-{day}-{n}" for n in range(count)]
    record.answers(0, day=day, ids=[ids[n] for n in failing], numeric_grounding="failed", **options)
    record.answers(0, day=day, ids=[ids[n] for n in range(count) if n not in failing], **options)
    start = bounds_ms(day, record.scope().settings.zone)[0]
    with record.db.write() as connection:
        for n, each in enumerate(ids):
            connection.execute(traces.update().filter_by(id=each).values(started_ms=start + n * 60_000))
    return ids


def test_a_first_day_has_no_news_and_a_usual_day_says_that_nothing_changed(record, capsys):
    tool_failures(record, *["timeout"] * 4, day=ago(1))
    update_problems(record.db, record.scope())
    assert "no earlier day" in to_markdown(outline(record.digest(ago(1)), "en"))
    tool_failures(record, *["timeout"] * 4)
    assert not found(record)
    for language, calm, top in (
        ("en", "Nothing changed", "Top problems"),
        ("ko", "변화는 없습니다", "주요 문제"),
    ):
        worded = outline(record.digest(), language)
        show_digest(worded)
        slack = json.dumps(to_slack(worded, {})["blocks"], ensure_ascii=False)
        for text in (capsys.readouterr().out, to_markdown(worded), slack):
            assert text.index(calm) < text.index(top) < text.index("numeric_grounding")
    assert "Nothing changed beyond chance" in signed_in(record.db).get("/").text


def test_problems_are_news_when_new_surging_or_regressed(either):
    for day, failures in ((ago(1), ["slow", "steady", "steady", "fixed"]), (DAY, ["steady"] * 3 + ["fixed"])):
        either.answers(100, day=day, tool_response_ok="passed")
        tool_failures(either, *failures, day=day)
    tool_failures(either, *["slow"] * 40, *["unheard of"] * 3, "once")
    fixed = next(each for each in listed(either).problems if "fixed" in each.title())
    decide(either, "resolve", fixed.id)
    midnight = bounds_ms(DAY, either.scope().settings.zone)[0] / 1000
    execute(either, problems.update().filter_by(id=fixed.id).values(resolved_at=midnight - 1))
    news = found(either, "regressed", "new", "surging")
    assert [(each.kind, each.problem.quote.message) for each in news] == [
        ("regressed", "fixed"),
        ("new", "unheard of"),
        ("surging", "slow"),
    ]
    digest = either.digest()
    assert Digest.model_validate(digest.model_dump(mode="json")) == digest
    assert digest.as_json()["changes"][0]["problem"]["title"].startswith("Tool error")


@pytest.mark.parametrize(("earlier", "folded"), [(0, True), (1, False)])
def test_a_drop_is_folded_under_a_new_problem_only_if_they_began_together(record, earlier, folded):
    for back in (3, 2, 1, 0):
        record.answers(40, day=ago(back), tool_response_ok="passed")
    tool_failures(record, *["refused"] * 20)
    if earlier:
        tool_failures(record, "refused", day=ago(2))
    update_problems(record.db, record.scope())
    page = words(signed_in(record.db).get(f"/?until={DAY}").text)
    assert "New problem" in page
    assert ("and 1 more" in page[: page.index("tool_response_ok dropped to 66.7%")]) == folded


def test_what_a_new_version_of_a_scorer_finds_is_no_news(record):
    record.answers(100, day=ago(1), tool_response_ok="passed")
    tool_failures(record, "slow", day=ago(1))
    tool_failures(record, *["slow", "unheard of"] * 15, version="v2")
    assert not found(record)


@pytest.mark.parametrize(
    ("prompt", "fails", "blamed"),
    [
        (lambda n: "v2", lambda n: n % 2, True),  # a release
        (lambda n: "v2" if n % 4 == 0 else "v1", lambda n: n % 8 == 0 or n == 1, True),  # a canary
        (lambda n: "v2" if n % 4 == 0 else "v1", lambda n: n < 60, False),  # an outage beside a canary
        (lambda n: "v2", lambda n: n < 50, False),  # an outage that ended while the release stayed
    ],
)
def test_a_new_value_of_a_tag_is_named_only_if_it_does_worse_itself(record, prompt, fails, blamed):
    for back in (2, 1):
        tagged(record, mixed(record, ago(back), 80, lambda n: n % 20 == 0), prompt="v1")
    tagged(record, mixed(record, DAY, 160, fails), prompt=prompt)
    assert [(each.tag, each.value, each.name) for each in found(record, "tag")] == [
        ("prompt", "v2", "numeric_grounding")
    ] * blamed


def test_a_canary_too_small_to_tell_is_judged_with_its_release(record):
    tagged(record, mixed(record, ago(2), 150, lambda n: n == 0), prompt="v1")
    tagged(record, mixed(record, ago(1), 60, lambda n: n % 9 == 0), prompt=lambda n: "v1" if n % 3 else "v2")
    tagged(record, mixed(record, DAY, 15, lambda n: n % 2), prompt="v2")
    (change,) = found(record, "tag")
    assert change.value == "v2"
    assert worded(change, "en").headline.endswith("% for the other values of prompt")
    assert "prompt 태그의 다른 값에서는" in worded(change, "ko").headline


def test_a_value_that_has_always_done_worse_is_no_news(record):
    for day in (ago(1), DAY):
        tagged(record, mixed(record, day, 120, lambda n: n % 4 == 1), segment=lambda n: f"s{n % 2}")
    assert not found(record)


def test_an_open_alert_leads_and_one_that_is_over_is_left_out(record):
    record.answers(2)
    began = bounds_ms(DAY, record.scope().settings.zone)[0] / 1000
    signal = {"kind": "tool", "name": "<!here>", "problem_id": None, "began_at": began, "ended_at": None}
    signal |= {"total": 9, "failed": 8, "usual": 0.02, "trace_ids": []}
    alert = alerts.insert().values(experiment_id="7", opened_at=began, signals=[signal], published=0)
    execute(record, alert.values(state="open"))
    execute(record, alert.values(state="recovered", closed_at=time.time()))
    assert [each.alert_id for each in found(record)] == [1]
    message = to_slack(outline(record.digest(), "en"), {})
    assert "Open alert: Tool &lt;!here&gt; is failing" in slack_words(message)
    assert "Open alert Tool <!here> is failing since 10-26 · 8 of 9 failed" in words(
        signed_in(record.db).get("/").text
    )


def test_the_digest_the_front_page_and_the_charts_mark_the_same_day(either):
    outage = []
    for back in (3, 2, 1, 0):
        bad = either.answers(15 if back == 1 else 1, day=ago(back), numeric_grounding="failed")
        for each in either.answers(20, day=ago(back)):
            add_calls(either, each, ("quote", True, True, None))
        for each in bad:  # which tries twice
            add_calls(either, each, ("quote", True, False, None), ("quote", False, None, None))
        outage += bad if back == 1 else []
    assert [either.digest(ago(back)).scorers["numeric_grounding"].dropped for back in (1, 0)] == [True, False]
    client = signed_in(either.db)
    page = client.get(f"/?until={DAY}").text
    assert (
        "numeric_grounding dropped to 57.1%, from 95.2% on ordinary days of the two weeks before "
        "10-25 · 15 of 35 failed · 95.2% on the last day" in words(page)
    )
    assert "10-25 · 57.1%" in card(page, "numeric_grounding")
    assert "beyond chance" not in card(page, "relevance_to_query")
    assert all("100% 75% 50%" in card(page, each) for each in ("numeric_grounding", "relevance_to_query"))
    assert set(reviewed(client.get(link(page, "Tool quote failed in 42.9%")).text)) == set(outage)
    tools = client.get(link(page, "Day by day")).text
    assert "quote 36 of 116 calls failed 2 / 22 ▲ 30 / 50 2 / 22" in words(tools)
    assert set(reviewed(client.get(link(tools, "▲ 30")).text)) == set(outage)


def test_a_large_day_that_is_being_scored_is_shown_as_last_counted_but_its_digest_is_exact(either):
    client, roller = signed_in(either.db), Roller(either.db, clock=lambda: 0)
    either.answers(LARGE)
    roller.roll_up_rested()
    either.answer()
    page = client.get("/").text
    assert f"{LARGE:,} traces" in page
    assert "as counted at" in page
    assert either.digest().scorers["numeric_grounding"].day.passed == LARGE + 1
    catch_up_for_digest(either.db, "7", DAY)
    page = client.get("/").text
    assert f"{LARGE + 1:,} traces" in page
    assert "as counted at" not in page
