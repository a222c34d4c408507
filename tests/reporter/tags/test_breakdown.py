import json
from datetime import timedelta

import numpy as np
import pytest
import sqlalchemy as sa

from benchmarks.concentration import BY_CHANCE, simulated
from tests.reporter.test_commands import typed
from tests.support.browser import signed_in
from tests.support.problems import restate
from tests.support.record import DAY
from tests.support.tags import broken_down, by, tagged
from tracejury.db.queries import crashes
from tracejury.errors import BadInput
from tracejury.formats.crashes import Crash
from tracejury_reporter.statistics.intervals import wilson
from tracejury_reporter.tags.wording import Worded
from tracejury_reporter.trends.rollup import catch_up

GROUNDING, EARLIER = "numeric_grounding", DAY - timedelta(1)


def canary(record):
    """v2 fails more, is slower, crashes and is disliked. Three traces lack the tag, and 0.1.0 scored two."""
    stable = tagged(record, record.answers(58, latency_ms=100, topic=None), prompt="v1")
    tagged(record, record.answers(2, numeric_grounding="failed", latency_ms=700), prompt="v1")
    good = tagged(record, record.answers(10, latency_ms=200, topic=None), prompt="v2")
    bad = tagged(record, record.answers(10, numeric_grounding="failed", latency_ms=400), prompt="v2")
    tagged(record, record.answers(1, numeric_grounding="not_assessable"), prompt="v2")
    record.write(crashes.add, bad[0], Crash("KeyError", "price", None, None))
    restate(record, stable, "topic", label="prices", kind="judge")
    restate(record, good, "topic", label="배당", kind="judge")
    tagged(record, record.answers(3), other="x")
    record.answers(2)
    record.thumbs(stable[:30], True)
    record.thumbs(bad[:8], False)


def test_every_figure_is_broken_down_and_the_parts_add_up_to_the_day(either):
    canary(either)
    either.thumbs(["tr-not-fetched"], False)
    parts, digest = by(either, "prompt"), either.digest()
    assert {name: each["traces"] for name, each in parts.items()} == {
        "v1": 60,
        "v2": 21,
        "(none)": 3,
        "(not recorded)": 2,
    }
    for status in ("passed", "failed", "not_assessable"):
        total = sum(each["scorers"][GROUNDING][status] for each in parts.values())
        assert total == getattr(digest.scorers[GROUNDING].day, status)
    assert sum(each["dislikes"] for each in parts.values()) == len(digest.dislikes) == 9
    new = parts["v2"]
    rate, latency = new["scorers"][GROUNDING], new["measurements"]["latency_ms"]
    assert (rate["rate"], rate["rest"], rate["reading"]) == (0.5, 61 / 63, "worse")
    assert rate["interval"] == pytest.approx(wilson(10, 20))
    assert (latency["mean"], latency["p50"], latency["p95"], latency["reading"]) == (300, 200, 400, "higher")
    assert latency["interval"] == pytest.approx((252, 348), abs=0.1)
    assert (new["crashed"], new["asked"], new["crash_rate"]["reading"]) == (1, 21, "within chance")
    assert (new["likes"], new["dislikes"], new["like_ratio"]["reading"]) == (0, 8, "worse")
    assert (new["labels"]["topic"]["배당"]["share"], new["labels"]["topic"]["배당"]["reading"]) == (
        1,
        "higher",
    )
    assert new["scorers"]["relevance_to_query"]["reading"] == "within chance"
    assert parts["(not recorded)"]["scorers"][GROUNDING]["reading"] is None


@pytest.mark.parametrize("tag", ["model", "prompt"])
def test_crashes_that_came_before_a_tag_was_set_make_no_value_better(record, tag):
    for value in ("a", "b"):
        tagged(record, record.answers(60), **{tag: value})
    for trace_id in tagged(record, record.answers(30), other="x"):
        record.write(crashes.add, trace_id, Crash("KeyError", "price", None, None))
    parts = by(record, tag)
    assert (parts["(none)"]["crashed"], parts["(none)"]["crash_rate"]["reading"]) == (30, None)
    assert (parts["a"]["crash_rate"]["rest"], parts["a"]["crash_rate"]["reading"]) == (0, "within chance")


def test_the_views_give_the_same_figures(either):
    canary(either)
    parts = by(either, "prompt")

    def view(name, condition="true"):
        query = sa.text(f"SELECT * FROM daily_{name}_by_tag WHERE tag = 'prompt' AND {condition}")
        return either.read(lambda connection: {row.tag_value: row for row in connection.execute(query)})

    assert {name: (row.found, row.crashed, row.asked) for name, row in view("traces").items()} == {
        name: (each["traces"], each["crashed"], each["asked"]) for name, each in parts.items()
    }
    rates = view("scorers", f"scorer = '{GROUNDING}'")
    for name, part in parts.items():
        said, row = part["scorers"][GROUNDING], rates[name]
        assert (row.failed, row.rate, row.rate_low, row.rate_high) == pytest.approx(
            (said["failed"], said["rate"], *said["interval"]), abs=1e-5
        )
    assert (view("measurements")["v2"].p50, view("measurements")["v2"].mean) == (200, 300)
    assert (view("thumbs")["v2"].dislikes, view("thumbs")["v2"].like_ratio_low) == (8, 0)
    assert (view("labels")["v2"].label, view("labels")["v2"].answers, view("tools")) == ("배당", 10, {})


def test_a_roll_up_gives_the_same_and_is_not_used_once_a_tag_changes(either):
    canary(either)
    early = tagged(either, either.answers(4, day=EARLIER), prompt="v0")
    afresh = by(either, "prompt", EARLIER)
    assert (catch_up(either.db), by(either, "prompt", EARLIER)) == (2, afresh)
    tagged(either, early[:1], prompt="v1")
    assert by(either, "prompt", EARLIER)["v0"]["traces"] == 3


def test_a_figure_that_never_varies_does_not_raise_the_bar_for_the_others(record):
    constant = {f"check_{n}": "passed" for n in range(30)}
    for value, passed, failed in (("v1", 39, 6), ("v2", 7, 8)):
        ids = record.answers(passed, **constant) + record.answers(
            failed, numeric_grounding="failed", **constant
        )
        tagged(record, ids, prompt=value)
    said = by(record, "prompt")["v2"]["scorers"]
    assert (said[GROUNDING]["reading"], said["check_0"]["reading"]) == ("worse", "within chance")


def test_one_user_s_many_failures_are_no_difference(record):
    tagged(record, record.answers(100), segment="retail")
    tagged(record, record.answers(20), segment="vip")
    failing = tagged(record, record.answers(15, numeric_grounding="failed"), segment="vip")
    before = by(record, "segment")["vip"]["scorers"][GROUNDING]
    tagged(record, failing, user="one", segment="vip")
    after = by(record, "segment")["vip"]["scorers"][GROUNDING]
    assert (before["reading"], after["reading"]) == ("worse", "within chance")
    assert after["interval"][0] < before["interval"][0] - 0.1


@pytest.mark.parametrize(("version", "reading"), [("v1", "worse"), ("stricter", "scorer changed")])
def test_a_release_is_compared_with_the_time_before_unless_the_scorer_changed(record, version, reading):
    tagged(record, record.answers(40, day=EARLIER), app="1.9.0")
    tagged(record, record.answers(16, numeric_grounding="failed", version=version), app="1.10.0")
    counted = broken_down(record, "app", EARLIER)
    assert counted.parts[1].rates[GROUNDING].reading == reading
    assert "other times" in Worded(counted).notes[0]


def test_a_value_that_the_judge_missed_has_no_rate(record):
    tagged(record, record.answers(20), app="a")
    tagged(record, record.answers(20, relevance_to_query="errored"), app="b")
    by_code = tagged(record, record.answers(9, relevance_to_query="failed"), app="b")
    restate(record, by_code, "relevance_to_query", judge_model=None)
    said = by(record, "app")["b"]["scorers"]["relevance_to_query"]
    assert (said["failed"], said["errored"], said["rate"], said["reading"]) == (9, 20, None, None)


def test_rare_values_are_folded_and_an_id_is_refused(record):
    ids = record.answers(100)
    tagged(
        record, ids, request_id=str, branch=lambda n: "(none)" if n > 29 else f"b{n}", **{"app.version": "1"}
    )
    parts = by(record, "branch")
    assert (len(parts), parts['"(none)"']["traces"], parts["(other)"]["traces"]) == (21, 70, 11)
    for tag, cause in {
        "request_id": r"too many values to compare \(100\)",
        "version": "Did you mean app.version",
        "user_id": "who asked",
    }.items():
        with pytest.raises(BadInput, match=f"{cause}.*can be used: app.version, branch.$"):
            by(record, tag)


def test_a_day_of_the_first_release_says_that_its_tags_are_not_recorded(record):
    record.answers(5)
    with pytest.raises(BadInput, match="tags of 5 traces are not recorded"):
        by(record, "model")
    assert "not recorded: 5" in signed_in(record.db).get(f"/breakdown?until={DAY}").text


def test_the_command_and_the_page_say_what_differs(record):
    canary(record)
    tagged(record, record.answers(1, day=EARLIER), **{'고객 "등급"': "<b>골드</b>"})
    said = json.loads(typed("report", "--date", DAY, "--by", "prompt", "--json").stdout)
    assert (said["date"], said["likes"], said["by"]["v2"]["scorers"][GROUNDING]["failed"]) == (
        str(DAY),
        30,
        10,
    )
    sentence = "v2 differs from the rest beyond chance: numeric_grounding is worse (50.0% against 96.8%)"
    assert sentence in typed("report", "--date", DAY, "--by", "prompt").stdout
    assert "<b>골드</b>" in typed("report", "--date", DAY, "--by", '고객 "등급"', "--days", 2).stdout
    assert json.loads(typed("report", "--date", "2020-01-01", "--by", "prompt", "--json").stdout)["by"] == {}

    client = signed_in(record.db)
    assert 'href="/breakdown"' in client.get("/").text
    assert sentence in client.get(f"/breakdown?until={DAY}&days=1").text
    page = client.get(
        "/breakdown", params={"until": DAY, "tag": '고객 "등급"'}, headers={"Accept-Language": "ko"}
    )
    assert "&lt;b&gt;골드" in page.text
    assert "(기록 없음)" in page.text
    assert "can be used" in client.get(f"/breakdown?until={DAY}&tag=nothing").text


@pytest.mark.parametrize("scenario", ["Whole conversations fail", "A few users always fail"])
def test_with_repeated_users_a_p_value_is_small_no_more_often_than_it_says(scenario):
    chance, called = np.random.default_rng(3), []
    for _ in range(100):
        day = simulated(chance, 600)
        groups = day.answers().divided_by("app").groups
        higher, lower = groups.chances(np.arange(600), BY_CHANCE[scenario](day), same_time=True)
        called.append(min(*higher, *lower) <= 0.05 / 8)
    assert np.mean(called) <= 0.05


def test_a_finding_does_not_call_the_smaller_mean_higher(record):
    tagged(record, record.answers(20, latency_ms=900), prompt="v2")
    tagged(record, [*record.answers(60, latency_ms=100), *record.answers(1, latency_ms=116_000)], prompt="v1")
    (finding,) = Worded(broken_down(record, "prompt")).findings
    assert "900 ms against 2 s, but most answers are higher" in finding
