import json

import pytest

from benchmarks.concentration import BY_CHANCE, caused_by, named
from tests.reporter.test_commands import typed
from tests.support.browser import signed_in
from tests.support.problems import listed, tool_failures
from tests.support.record import DAY
from tests.support.tags import tagged
from tracejury.days import bounds_ms
from tracejury.db.queries import crashes
from tracejury.formats.crashes import Crash
from tracejury_reporter.digest.markdown import to_markdown
from tracejury_reporter.digest.outline import outline


def failures(record, count):
    return tool_failures(record, *["upstream timed out"] * count)


def test_with_no_real_concentration_a_value_is_named_at_most_once_in_twenty():
    found = [
        each for seed, failing in enumerate(BY_CHANCE.values()) for each in named(failing, 20, 600, seed)
    ]
    assert sum(map(bool, found)) <= 0.05 * len(found)


@pytest.mark.parametrize("cause", [("prompt", "canary"), ("release", "new")])
def test_a_bad_canary_and_a_bad_release_are_named(cause):
    assert list(named(caused_by(*cause, 0.3, 0.01), 15)).count(cause) >= 12


def test_a_bad_release_is_named_on_a_small_day_with_few_users():
    assert list(named(caused_by("release", "new", 0.5, 0), 20, 150)).count(("release", "new")) >= 17


@pytest.mark.parametrize(("clean_at_first", "is_named"), [(1, True), (2, True), (20, False)])
def test_a_release_is_named_unless_the_problem_clearly_began_later(record, clean_at_first, is_named):
    for n in range(100 + clean_at_first):
        row = {"started_ms": bounds_ms(DAY, record.scope().settings.zone)[0] + n * 300_000}
        fails = n >= 40 + clean_at_first and n % 2
        ids = tool_failures(record, "timed out", row=row) if fails else record.answers(1, row=row)
        tagged(record, ids, prompt="v1" if n < 40 else "v2")
    assert bool(listed(record).problems[0].concentrated_in) == is_named


def test_the_value_shows_in_the_command_the_pages_and_the_digest(either):
    tagged(either, either.answers(80) + failures(either, 1), prompt="v1", pod=lambda n: "ab"[n % 2])
    tagged(either, either.answers(10) + failures(either, 10), prompt="v2", pod=lambda n: "ab"[n % 2])
    (problem,) = listed(either).problems
    words = "concentrated in prompt = v2 (50.0% of its answers, 1.2% of the rest)"
    assert words in to_markdown(outline(either.digest(), "en")).replace("\\", "")
    assert words in signed_in(either.db).get(f"/problems/{problem.id}").text
    if either.db.is_sqlite:
        assert words in typed("problems").stdout
        assert json.loads(typed("problems", "--json").stdout)["problems"][0]["concentrated_in"] == {
            "tag": "prompt",
            "value": "v2",
            "answers": 10,
            "of": 20,
            "other_answers": 1,
            "other_of": 81,
        }


@pytest.mark.parametrize(
    ("tag", "usual", "value", "is_named"),
    [
        ("status", "fine", "bad", False),
        ("http.response.status_code", "200", "503", False),
        ("errorType", "none", "Upstream", False),
        ("처리결과", "정상", "중단", False),
        ("path", "normal", "tool_error", False),
        ("account_status", "active", "dormant", True),
    ],
)
def test_a_tag_that_restates_the_failure_is_not_named(record, tag, usual, value, is_named):
    tagged(record, record.answers(40), **{tag: usual})
    tagged(record, failures(record, 10), **{tag: value})
    assert bool(listed(record).problems[0].concentrated_in) == is_named


def test_one_user_who_asks_again_and_again_is_no_concentration(record):
    tagged(record, record.answers(100), segment=lambda n: "vip" if n < 10 else "retail")
    tagged(record, failures(record, 20), user="one", segment="vip")
    assert listed(record).problems[0].concentrated_in is None


def test_traces_whose_tags_are_not_recorded_are_no_part_of_the_rest(record):
    record.answers(100)
    tagged(record, record.answers(10) + failures(record, 10), prompt="v1")
    assert listed(record).problems[0].concentrated_in is None


def test_the_name_that_a_failed_call_gives_its_model_is_no_other_model(record):
    tagged(record, record.answers(50), model="gpt-4o-2024-08-06")
    for each in tagged(record, record.answers(10), model="gpt-4o"):
        record.write(crashes.add, each, Crash("RateLimitError", "Slow down", "chat", "model"))
    assert [each.concentrated_in for each in listed(record, DAY).problems] == [None]
