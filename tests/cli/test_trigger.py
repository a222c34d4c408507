import time

import pytest

from tracejury.errors import BadInput
from tracejury_cli.trigger import JOB_NAME, recorded_trigger


@pytest.mark.parametrize(
    ("name", "recorded"),
    [
        ("fetch-{minute}", "periodic"),
        ("team-2-golden-multi-{hours_ago}", "periodic"),
        ("fetch-by-hand", "manual"),
        ("fetch-1", "manual"),
        ("fetch-{date}", "manual"),
        ("fetch-{second}", "manual"),
        ("fetch-{minute}-again", "manual"),
        ("{minute}", "manual"),
    ],
)
def test_only_a_job_named_after_a_recent_minute_is_periodic(monkeypatch, name, recorded):
    now = int(time.time())
    parts = {
        "minute": now // 60,
        "hours_ago": now // 60 - 1000,
        "second": now,
        "date": time.strftime("%Y%m%d"),
    }
    monkeypatch.setenv(JOB_NAME, name.format(**parts))
    assert recorded_trigger("auto") == recorded


def test_a_given_trigger_is_kept_whatever_the_job_is_called(monkeypatch):
    monkeypatch.setenv(JOB_NAME, "fetch-by-hand")
    assert recorded_trigger("periodic") == "periodic"


def test_auto_outside_a_job_is_refused_rather_than_taken_for_manual(monkeypatch):
    monkeypatch.delenv(JOB_NAME, raising=False)
    with pytest.raises(BadInput, match=JOB_NAME):
        recorded_trigger("auto")
