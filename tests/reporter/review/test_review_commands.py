import json

import pytest
from typer.testing import CliRunner

from tests.support.runtime import rows
from tracejury.db.queries.golden import load_version
from tracejury.db.tables.scoring import work
from tracejury.errors import BadInput
from tracejury_cli.main import app


def review(*arguments):
    return CliRunner().invoke(app, ["review", *arguments], catch_exceptions=False).stdout


def data(*arguments):
    return json.loads(review(*arguments, "--json"))


def test_commands_take_a_dislike_to_a_published_case(record):
    trace_id = record.disliked("주가는?\x1b[2J", "숫자가 틀려요", numeric_grounding="failed")
    other = record.disliked("배당은?")
    assert [each["trace_id"] for each in data("list", "--category", "figure")["items"]] == [trace_id]
    assert "\x1b" not in review("list") + review("show", trace_id)
    assert data("assign", trace_id, "--owner", "quant")["revision"] == 1
    with pytest.raises(BadInput, match="has changed since"):
        review("turn-down", trace_id, "--revision", "0")
    for word, passed in (("agree", False), ("disagree", True)):
        (said,) = data(word, trace_id, "numeric_grounding", "--reviewer", "a")["human_verdicts"]
        assert (said["reviewer"], said["passed"]) == ("a", passed)
    assert [each.topic for each in rows(record.db, work)] == ["reviews"]  # owed, with no MLflow at hand
    assert data("turn-down", other)["status"] == "turned_down"
    assert data("reopen", other)["status"] == "open"

    case = ("--question", "주가는?", "--expected-answer", "71,500원", "--set", "core")
    assert "`tracejury review draft`" in review("accept", trace_id, *case)
    assert "a conversation of 3 turns" in review(
        "accept", trace_id, "--earlier", "안녕", "--earlier", "삼성전자"
    )
    assert data("accept", trace_id, "--alone")["case"]["earlier"] == []
    early = data("draft")["code"]
    assert data("accept", trace_id, "--guideline", "출처를 밝힌다")["owner"] == "quant"
    for arguments in ((), (early,)):
        with pytest.raises(BadInput, match=r"seen this draft|has changed"):
            review("publish", *arguments)
    assert "출처를 밝힌다" in review("draft")
    code = data("draft")["code"]
    for _ in range(2):
        assert "Published core version 1" in review("publish", code)
    (case,) = record.read(load_version).cases
    assert (case.expectations.expected_answer, case.expectations.guidelines) == (
        "71,500원",
        ("출처를 밝힌다",),
    )
