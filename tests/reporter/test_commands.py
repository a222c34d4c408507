"""`report` and `agreement` as a user types them, in this process."""

import json

import pytest
from typer.testing import CliRunner

from tests.support.record import DAY, Record
from tests.support.traces import log_turn
from tracejury.days import bounds_ms
from tracejury.errors import BadInput
from tracejury.settings import load_settings
from tracejury.tracking.trace import Assessment
from tracejury_cli.main import app


def typed(*arguments, code=0):
    result = CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def test_without_mlflow_the_report_comes_from_sql_and_says_so(record):
    record.disliked(reason="너무 길어요")
    result = typed("report", "--date", DAY, "--json")
    assert json.loads(result.stdout)["dislikes"][0]["category"] == "readability"
    assert "from the database alone" in result.stderr
    assert "## 싫어요 (1)" in typed("report", "--date", DAY, "--markdown", "--language", "ko").stdout
    assert json.loads(typed("report", "--around", DAY, "--days", 2, "--json").stdout)["days"] == 2
    with pytest.raises(BadInput, match="Did you mean 'advisor'"):
        typed("report", "--experiment", "adviser")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--send", "TRACEJURY_SLACK_WEBHOOK_URL"),
        ("--days 3", "add --around"),
        ("--around 2026-10-26 --send", "leave out"),
        ("--json --markdown", "choose one"),
        ("--date 2199-01-01", "still to come"),
    ],
)
def test_wrong_usage_is_named(flags, cause):
    with pytest.raises(BadInput, match=cause):
        typed("report", *flags.split())


def test_a_refusal_fails_the_command_and_is_shown_until_the_digest_is_posted(record, slack, nats):
    record.fetched()
    slack.faults = [(404, "channel_not_found")]
    assert "channel_not_found" in typed("report", "--date", DAY, "--send", code=1).stderr
    assert "channel_not_found" in typed("report", "--date", DAY).stderr
    assert "is posted" in typed("report", "--date", DAY, "--send").stderr
    assert "--resend" in typed("report", "--date", DAY, "--send").stderr
    assert len(slack.messages) == 1


def test_thumbs_and_overrides_made_in_mlflow_count_though_nothing_was_fetched(sqlite, store, experiment):
    from mlflow.entities import AssessmentSource, Feedback

    start = bounds_ms(DAY, load_settings().zone)[0]
    rated = log_turn(store, experiment, start)
    store.add_assessment(
        rated, Assessment(f"a{rated}", "user_feedback", False, "wrong price", "HUMAN", "kim")
    )
    digest = json.loads(typed("report", "--experiment", experiment.name, "--date", DAY, "--json").stdout)
    assert (digest["fetch"], [each["reason"] for each in digest["dislikes"]]) == ("none", ["wrong price"])

    scored = Record(sqlite, experiment).answer(ids=[log_turn(store, experiment, start + 1)])
    ours = {"tracejury.scorerVersion": "v1"}
    store.add_assessment(
        scored, Assessment(f"a{scored}", "numeric_grounding", True, None, "CODE", "code", ours)
    )
    person = AssessmentSource("HUMAN", "lee")
    store.tracing.log_assessment(
        scored, Feedback("numeric_grounding", False, source=person, overrides=f"a{scored}")
    )
    found = json.loads(typed("agreement", "--json").stdout)
    assert found["scorers"]["numeric_grounding"]["only_people_failed"] == 1
