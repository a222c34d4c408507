import html
import re
from datetime import timedelta
from urllib.parse import urlencode

import pytest

from tests.support.browser import chromium, pages, served, sign_in, signed_in
from tests.support.golden_results import golden_run, scoring_run
from tests.support.record import DAY, Record
from tracejury.days import today
from tracejury.db.queries.attempts import Attempt
from tracejury.db.queries.golden import import_cases
from tracejury.db.queries.judge_spend import Spend, add_spend
from tracejury.db.tables.metrics import tool_calls
from tracejury.db.tables.scoring import verdicts
from tracejury.golden.cases import Case
from tracejury.settings import load_settings
from tracejury.tracking.trace import Experiment
from tracejury_reporter.delivery.editions import issue
from tracejury_reporter.experiments import ledger
from tracejury_reporter.experiments.comparison import compare
from tracejury_reporter.experiments.importing import import_results
from tracejury_reporter.review.reviews import Review, save_review
from tracejury_reporter.trends.figures import FEW
from tracejury_reporter.trends.period import period
from tracejury_reporter.trends.rollup import catch_up
from tracejury_reporter.trends.selection import Selection, Stream
from tracejury_reporter.web.trends.charts import Chart, Series
from tracejury_reporter.web.trends.formats import dollars, number, percent

MARKUP = '<img src=x onerror="alert(1)"> & 주가'
PAGES = ["/", "/failures", "/digests", f"/digests/{DAY}", "/golden", "/compare", "/ledger"]


def ago(days):
    return DAY - timedelta(days)


@pytest.fixture
def get(sqlite):
    client = signed_in(sqlite)

    def fetch(address, status=200):
        reply = client.get(address)
        assert reply.status_code == status, address
        return reply.text

    fetch.client = client
    return fetch


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def card(page, title):
    return words(re.search(rf"<h3>{re.escape(title)}</h3>.*?</figure>", page, re.S)[0])


def link(page, text):
    return html.unescape(re.search(rf'href="([^"]+)"[^>]*>{re.escape(text)}', page)[1])


def reviewed(page):
    return re.findall(r'href="/review/([^"?]+)', page)


def add_calls(record, trace_id, *calls):
    rows = [(trace_id, position, *call) for position, call in enumerate(calls)]
    record.write(lambda connection: connection.execute(tool_calls.insert().values(rows)))


def compared(record, before="before", after="after", case="price"):
    steady = {f"steady-{n}": [False, False] for n in range(11)}
    golden_run(record, {case: [False, False], **steady}, before, traced=True)
    golden_run(record, dict.fromkeys([case, *steady], (True, True)), after, traced=True)
    return record.read(compare, load_settings(), before, after).summary()


def test_a_moving_average_is_weighted_by_counts_and_reaches_before_the_period(record):
    record.answers(50, day=ago(9), numeric_grounding="failed")
    record.answers(9, day=ago(8), numeric_grounding="passed")
    record.answers(1, day=ago(2), numeric_grounding="failed")
    record.answers(3, day=DAY, numeric_grounding="passed", version="v2")
    trend = record.read(period, Selection("7", Stream.PRODUCTION, ago(2), DAY)).scorers["numeric_grounding"]
    assert trend.average == [0.9, None, 0.75]
    assert (trend.total.rate, trend.new_version) == (0.75, [False, False, True])


def test_a_day_without_data_is_a_gap_and_a_zero_is_drawn():
    line = Series("rate", "line", "main", [1, 0, None, 0.5])
    chart = Chart("a title", "Day", list("abcd"), [line], percent)
    assert chart.path(line) == "M0.5 0.0L1.5 100.0h0M3.5 50.0h0"
    assert chart.lone_points(line) == "M3.5 50.0h0"
    assert [cells for _, cells, _ in chart.rows] == [["100.0%"], ["0.0%"], ["50.0%"]]


@pytest.mark.parametrize(
    ("values", "ticks"), [([1], "2 1 0"), ([3], "4 2 0"), ([0], "2 1 0"), ([990], "1,000 500 0")]
)
def test_an_axis_of_counts_has_whole_ticks_and_holds_every_value(values, ticks):
    assert Chart("", "", ["a"], [Series("", "bars", "main", values)], number, number).ticks == ticks.split()


def test_rounding_hides_neither_a_failure_nor_a_cost():
    assert (percent(0.99999), dollars(0.000042), dollars(None)) == ("99.9%", "$0.000042", "–")


def test_production_nightly_and_manual_traffic_are_kept_apart(record, get):
    for traffic, kind, count in (("production", "daily", 2), ("golden", "daily", 3), ("golden", "manual", 5)):
        run_id = scoring_run(record, traffic, kind)
        record.answers(count, row={"traffic": traffic, "run_id": run_id}, total_tokens=100, cost_usd=0.5)
        record.write(add_spend, run_id, DAY, "a-model", Spend(count, 10, 1, count))
    for traffic, count in (("production", 2), ("golden", 3), ("manual", 5)):
        page = get(f"/?traffic={traffic}")
        assert f"{count} of {count} passed" in card(page, "numeric_grounding")
        assert card(page, "Tokens").startswith(f"Tokens {count}00 ")
        assert card(page, "Cost of judging").startswith(f"Cost of judging ${count}.00 ")


def test_failures_by_code_alone_give_a_judge_scorer_no_rate(record, get):
    record.answers(4, compliance=None, relevance_to_query=None)
    record.answer(compliance="failed", relevance_to_query=None)
    record.write(lambda connection: connection.exec_driver_sql("UPDATE verdicts SET judge_model = NULL"))
    page = get("/")
    assert card(page, "compliance").startswith("compliance – 1 failed → No rate")
    assert "Scorers without a rate relevance_to_query No judge 5" in words(page)


def test_a_tool_has_a_rate_by_span_and_one_by_reply_and_leads_to_its_failures(record, get):
    bad, good = record.answers(2)
    add_calls(record, bad, ("quote", True, False, 100), ("quote", True, False, 300))
    add_calls(record, good, ("quote", True, True, None), ("quote", True, None, 200))
    page = get("/")
    assert "quote 100.0% 33.3% 4 200 ms 1 →" in words(page)
    assert reviewed(get(link(page, "1 →"))) == [bad]
    many = record.answers(FEW)
    for each in many:
        add_calls(record, each, ("quote", False, None, None), ("news", True, True, None))
    assert reviewed(get(link(get("/"), f"{FEW + 1} →"))) == [*many[::-1], bad]


def test_the_pages_of_failing_traces_hold_each_once_newest_first(either):
    client, failed = signed_in(either.db), []
    for back, count in ((4, 7), (3, 45), (1, 3), (0, 8)):
        failed += either.answers(count, day=ago(back), numeric_grounding="failed")
        either.answers(2, day=ago(back))
    either.answer(numeric_grounding="failed", row={"traffic": "golden", "run_id": scoring_run(either)})
    errored = either.answer(row={"source_state": "ERROR"})
    home = client.get("/").text
    seen, page = [], client.get(link(home, "63 failed")).text
    while 'rel="next"' in page:
        seen += reviewed(page)
        page = client.get(link(page, "Next")).text
    assert seen + reviewed(page) == failed[::-1]
    assert reviewed(client.get(link(home, "1 agent error")).text) == [errored]
    assert "ends on an earlier page" in client.get(link(home, "63 failed") + "&page=9").text


def test_the_period_ends_yesterday_unless_that_would_hide_the_traces(record, get):
    now = today(load_settings().zone)
    for days, last in ((400, 400), (5, 1), (0, 0)):
        record.answer(day=now - timedelta(days))
        assert f"– {now - timedelta(last)} ·" in words(get("/"))


def test_a_link_from_slack_shows_every_dislike_of_its_experiment(record, get):
    other = Record(record.db, Experiment("8", "상담 봇", 1, None))
    record.disliked("of the first experiment")
    disliked = other.thumbs(other.answers(120, lambda n: f"question {n}"), False, "틀려요")
    address = other.scope(reporter_url="http://testserver").digest_link(DAY)
    assert "No final digest has been issued" in get(address)
    other.fetched()
    issue(other.db, other.scope(), DAY)
    other.disliked("after the digest")
    page = get(link(get(address), "See the edition issued at"))
    assert set(reviewed(page)) == set(disliked)
    assert "Dislikes (120)" in page
    assert "first experiment" not in page
    assert f"{DAY} 121 121 0.0% Final" in words(get("/digests?experiment=8"))


def test_a_past_digest_shows_the_day_as_it_stands_and_what_has_changed(record, get):
    *_, rescored = record.answers(3, "금리는?")
    corrected, _ = record.disliked("주가는?", "너무 길어요"), record.disliked("배당은?", "틀려요")
    record.fetched()
    issue(record.db, record.scope(), DAY)
    assert "Nothing has changed since the issue" in get(f"/digests/{DAY}")
    record.write(save_review, Review(corrected, "a", category="missing", owner="quant"))
    record.thumbs([corrected], False, "또 틀림", user="another")
    failing = (
        verdicts.update().filter_by(trace_id=rescored, scorer="numeric_grounding").values(status="failed")
    )
    record.write(lambda connection: connection.execute(failing))
    head, changes, rest = re.split('id="revisions"|</details>', get(f"/digests/{DAY}").partition("<main")[2])
    current = head + rest
    assert all(each in words(current) for each in ("80.0% (4/5)", "Dislikes (3)", "Owner: quant"))
    assert "numeric_grounding Passed: 100.0% (5/5) Passed: 80.0% (4/5)" in words(changes)
    assert "Dislikes: 2 → 3" in words(changes)
    assert re.search(r"<del[^>]*>Hard to read.*<ins[^>]*>Information missing · Owner: quant", changes, re.S)
    assert "배당은?" not in changes
    assert "quant" not in get(f"/digests/{DAY}?edition=issued")


def test_golden_traces_are_named_where_two_counts_of_a_day_differ(either):
    either.answers(2)
    either.answers(3, row={"traffic": "golden", "state": "skipped", "reason": "golden"})
    client = signed_in(either.db)
    assert "Traces 2 Scored 2 · 3 golden traces are counted apart" in card(client.get("/").text, "Traces")
    assert f"{DAY} 2 + 3 golden" in words(client.get("/digests").text)
    assert "is 3 of those found. The trends count the other 2" in client.get(f"/digests/{DAY}").text


def test_a_name_that_judged_nothing_is_not_reported_as_faultless(record, get):
    record.answers(2, compliance=None)
    mistyped = get("/failures?scorer=numeric_groundng")
    assert "No trace of this period failed" in get(link(mistyped, "Did you mean numeric_grounding?"))
    for page in (mistyped, get("/failures?scorer=compliance"), get("/failures?tool=quote")):
        assert re.search("No (scorer|tool) named", page)


def test_each_night_names_its_changed_cases_and_is_compared_across_versions(either):
    cases = [Case(id=name, question=f"about {name}?") for name in ("breaks", "heals", "steady", "fresh")]
    for version in (cases[:3], cases):
        either.write(import_cases, "core", version, "cases.csv")
    nightly = {"run_kind": "daily", "traced": True}
    old = {"breaks": [True], "heals": [False], "steady": [True]}
    first = golden_run(either, old, night=ago(1), scorer_versions={"compliance": ["1"]}, **nightly)
    new = {"breaks": [False], "heals": [True], "steady": [True], "fresh": [False]}
    golden_run(either, new, version=2, baseline_id=first, scorer_versions={"compliance": ["2"]}, **nightly)
    client = signed_in(either.db)
    page = client.get(f"/golden?until={DAY}").text
    assert (
        "Newly failing about breaks? (breaks) "
        "New, and failing about fresh? (fresh) Fixed about heals? (heals)"
    ) in words(page)
    assert f"failed in the night of {DAY} (2) about breaks? (breaks) a wrong figure" in words(page)
    assert "steady" not in page
    compared = client.get(link(page, "Compare with the run before")).raise_for_status().text
    assert "only B ran them (1): fresh Not compared, as their versions differ: compliance" in words(compared)
    assert re.search(rf"Night of {DAY} \(started [^)]+\)", page)[0] in compared
    assert '<p class="written asked">about breaks?</p>' in compared
    assert [client.get(f"/review/{each}").status_code for each in reviewed(compared)] == [200, 200]


def test_pressing_compare_keeps_the_terms_of_a_ledger_entry(record, get):
    compared(record)
    strict = record.read(
        compare, load_settings(), "before", "after", None, "tokens", 0.02, no_regressions=True
    )
    record.write(ledger.append, strict.summary(), "an author", None)
    page = get(link(get("/ledger/1"), "See the cases"))
    form = re.search(r'<form class="filters".*?</form>', page, re.S)[0]
    terms = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))
    assert terms == {"target": "tokens", "margin": "0.02", "no_regressions": "True"}
    again = get(f"/compare?a=before&b=after&{urlencode(terms)}")
    assert f"Decision on after {strict.decision.word.title()}" in words(again)
    assert strict.decision.word != "promoted"
    assert "Decision on after Promoted" in words(get(link(again, "Compare on what B declared")))


def test_the_golden_page_lists_manual_runs_apart_and_gives_a_cut_off_run_no_rate(record, get):
    golden_run(record, {"a": [True], "b": [True]}, run_kind="daily", night=ago(2))
    golden_run(record, {"a": [False]}, run_kind="daily", night=ago(1), finished_at=None)
    golden_run(record, {"a": [True], "b": [False]}, run_kind="daily")
    golden_run(record, {"a": [False], "b": [False]}, "by-hand")
    page = get(f"/golden?until={DAY}")
    nightly = card(page, "core · single-turn · default")
    assert f"{ago(2)} 100.0% v1 2 1 0 – {ago(1)} – v1 1 1 0 ✓ {DAY} 50.0% v1" in nightly
    assert "by-hand 0.0% 0.0% 2 × 1" in words(page)
    assert "better in 0 and worse in 1" in get(link(page, "Compare with the run before"))


def test_a_comparison_marks_the_first_differing_step_and_writes_no_ledger_entry(record, get):
    compared(record)
    page = get("/compare?a=before&b=after&case=steady-3")
    assert "Decision on after Promoted" in words(page)
    assert "steady-3 Better in B The two attempts part at step 3" in words(page)
    (marked,) = re.findall(r'aria-current="step".*?</tr>', page, re.S)
    assert re.search("2025-10.*2026-10", words(marked))
    assert "No variant or run is named" in get("/compare?a=before&b=afterr", 400)
    assert "The ledger is empty" in get("/ledger")


def test_long_steps_that_differ_late_are_also_quoted_where_they_differ(record, get, monkeypatch):
    def turn(success):
        step = {"kind": "tool_result", "name": "search", "content": "alike " * 200 + f"ends {success}"}
        return {"question": "?", "answer": ".", "context": {"steps": [step]}}

    monkeypatch.setattr("tests.support.golden_results._turn", turn)
    compared(record)
    page = get("/compare?a=before&b=after&case=steady-3")
    assert re.findall(r">…[^<]{0,30}ends (\w+)<", page) == ["False", "True"]


def test_the_ledger_reaches_every_entry_and_each_leads_to_its_cases(record, get):
    summary = compared(record)
    for n in range(1, 53):
        record.write(ledger.append, summary, "an author", f"idea {n}", 1 if n == 52 else None)
    older = get(link(get("/ledger"), "Older entries"))
    assert re.findall(r"idea (\d+)", older) == ["2", "1"]
    entry = get(link(older, "Superseded by entry 52"))
    assert "Hypothesis idea 52" in words(entry)
    assert "Cases that differ (12)" in get(link(entry, "See the cases"))


def test_imported_results_are_shown_before_any_experiment_is_known(sqlite, get):
    with sqlite.write() as connection:
        for variant in "ab":
            import_results(connection, variant, [Attempt("one", 1, variant == "b")], False)
    assert "b 100.0% 100.0% 1 × 1 Imported" in words(get("/golden"))
    assert "steps are not stored" in get("/compare?a=a&b=b")


@pytest.mark.parametrize("language", ["en", "ko"])
def test_every_page_answers_with_nothing_to_show(sqlite, get, language):
    get.client.cookies["tracejury_language"] = language
    for _ in range(2):
        for path in [*PAGES, "/?traffic=golden", "/?traffic=manual&until=1970-01-01"]:
            assert re.search('class="(empty|notice)', get(path)), path
        Record(sqlite)


def test_an_address_that_cannot_be_read_is_refused_with_its_cause(record, get):
    for address in (
        "/?days=91",
        "/?days=x",
        "/?traffic=all",
        "/failures?page=0",
        "/ledger?before=9999999999",
    ):
        assert "cannot be read" in get(address, 400)
    assert "is not a date" in get("/digests/26.10.", 400)
    get("/ledger/99999999999999999999", 404)
    assert "No scorer named" in get("/failures?scorer=%00&page=99999999999999999999")


def test_in_a_browser_a_click_on_a_day_leads_to_its_failures_and_text_stays_text(record):
    failed = record.answer(MARKUP, day=ago(1), latency_ms=900, **{MARKUP: "failed"})
    record.thumbs([failed], False, MARKUP, ago(1))
    record.answers(2, **{MARKUP: "failed"})
    add_calls(record, failed, (MARKUP, False, False, 5))
    summary = compared(record, MARKUP, "x" * 90, MARKUP)
    record.write(ledger.append, summary, MARKUP, MARKUP)
    with served(pages(record.db)) as address, chromium() as new_tab:
        assert catch_up(record.db) == 0  # starting did that
        tab = sign_in(new_tab(viewport={"width": 390, "height": 800}), address, "/?days=7")
        tab.locator("figure", has_text="onerror").locator("svg a").first.click()
        assert tab.inner_text("h1") == f"Failed by {MARKUP}"
        assert tab.locator(".entries a").all_inner_texts() == [MARKUP]
        runs = f"a={summary['a']['run_id']}&b={summary['b']['run_id']}"
        for path in (
            "/",
            f"/digests/{ago(1)}",
            f"/golden?until={DAY}",
            f"/compare?{runs}",
            "/ledger",
            "/ledger/1",
        ):
            tab.goto(address + path)
            assert MARKUP in tab.inner_text("main"), path
            assert tab.locator("main img").count() == 0, path
            assert tab.evaluate("document.documentElement.scrollWidth") == 390, path
            edges = tab.eval_on_selector_all(
                ".flush td a", "all => all.map(a => a.getBoundingClientRect().right)"
            )
            assert max(edges, default=0) <= 390, path
