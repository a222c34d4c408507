"""The installed command, as users run it."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.servers import PgBouncer, answers, free_port, wait_for
from tracejury.db.database import Database
from tracejury.tracking.trace import Assessment

COUNTS = ("found", "scored", "skipped", "failed", "pending")


@pytest.fixture
def day(cli, experiment):
    """Imports twelve transcripts, and returns the flags that name their day."""
    with Path("chats.jsonl").open("w") as file:
        for name in "abcdefghijkl":
            call = {"id": "c", "type": "function", "function": {"name": "price", "arguments": "{}"}}
            messages = [
                {"role": "user", "content": f"[bold]{name} 주가는?\x1b[2J"},
                {"role": "assistant", "content": None, "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "c", "content": '{"price": 71500}'},
                {"role": "assistant", "content": "99,000원입니다." if name == "a" else "71,500원입니다."},
            ]
            print(json.dumps({"id": name, "messages": messages}), file=file)
    flags = ["--experiment", experiment.name, "--date", "2026-10-26"]
    cli("import", "chats.jsonl", *flags)
    return flags


@pytest.fixture
def pgbouncer(request, monkeypatch, tmp_path):
    """If TEST_PGBOUNCER names that program, the database is PostgreSQL behind it. Gives its URL."""
    if not os.environ.get("TEST_PGBOUNCER"):
        yield None
        return
    with PgBouncer(tmp_path / "pgbouncer", request.getfixturevalue("postgres_url")) as server:
        monkeypatch.setenv("TRACEJURY_DATABASE_URL", server.url)
        monkeypatch.setenv("TRACEJURY_MASK_KEY", "a key for tests, long enough to be one")
        yield server.url


def counts(done):
    return [json.loads(done.stdout)[name] for name in COUNTS]


def infos(store, experiment):
    return list(store.infos_between(experiment.id, 0, 2**42))


@pytest.mark.main_job
def test_a_day_is_scored_once_and_can_be_asked_about(pgbouncer, cli, day, judge, store, experiment, tmp_path):
    preview = json.loads(cli("run", *day, "--dry-run", "--json").stdout)
    assert (preview["would_score"], preview["judge"]["calls"], judge.calls) == (12, 25, 0)
    assert preview["judge"]["cost_usd"] > 0
    assert not (tmp_path / "home").exists()
    assert store.client.search_runs([experiment.id]) == []

    printed = cli("run", *day).stdout
    assert "found 12 = scored 12 + skipped 0 + failed 0 + pending 0" in printed
    assert "91.7%" in printed
    assert "[bold]a 주가는?" in printed
    assert "\x1b" not in printed
    assert counts(cli("run", *day, "--json")) == [12, 0, {"already_reviewed": 12}, 0, 0]
    assert judge.calls == 25  # two each, and one about the figure that nothing explains
    written = infos(store, experiment)
    assert {(len(info.assessments), "agent.review" in info.tags) for info in written} == {(7, True)}

    store.add_assessment(written[0].id, Assessment("", "user_feedback", False, "틀렸어요", "HUMAN", "kim"))
    (dislike,) = json.loads(cli("report", *day, "--json").stdout)["dislikes"]
    assert dislike["trace_id"] == written[0].id

    status = cli("status", "--date", "2026-10-26", "--json")
    assert counts(status) == [12, 12, {}, 0, 0]
    assert "99,000" in cli("explain", json.loads(status.stdout)["worst"][0]["trace_id"]).stdout
    checks = json.loads(cli("doctor", *day[:2], "--json").stdout)["checks"]
    assert {each["status"] for each in checks if each["check"] in ("nats", "mlflow", "traces", "judge")} == {
        "ok"
    }


@pytest.mark.main_job
def test_clients_that_share_a_pooled_connection_do_not_meet_each_others_statements(pgbouncer):
    if not pgbouncer:
        pytest.skip("TEST_PGBOUNCER is not set")
    clients = [Database(pgbouncer), Database(pgbouncer)]
    for number, client in [*enumerate(clients)] * 10:  # psycopg would prepare a statement at its sixth use
        with client.read() as connection:
            assert connection.exec_driver_sql(f"SELECT {number}").scalar() == number
    for client in clients:
        client.close()


def test_two_scorer_processes_share_a_fetched_day(cli, spawn, day, judge, store, experiment):
    judge.delay = 0.3
    ports = [free_port(), free_port()]
    scorers = [
        spawn("serve", "scorer", "--port", port, "--fetch-parallel", 1, "--judge-parallel", 1)
        for port in ports
    ]
    wait_for(lambda: all(answers(f"http://127.0.0.1:{port}/readyz") for port in ports))
    assert counts(cli("fetch", *day, "--json")) == [12, 0, {}, 0, 12]
    wait_for(lambda: all("agent.review" in info.tags for info in infos(store, experiment)))
    assert judge.calls == 25
    assert {len(info.assessments) for info in infos(store, experiment)} == {7}
    for port, scorer in zip(ports, scorers, strict=True):
        assert 'tracejury_traces_total{state="scored"}' in httpx.get(f"http://127.0.0.1:{port}/metrics").text
        scorer.terminate()
        assert scorer.wait(30) == 0


def test_ctrl_c_leaves_no_process_and_loses_nothing(cli, spawn, day, judge, store, experiment):
    judge.delay = 1
    run = spawn("run", *day, "--judge-parallel", 1)
    wait_for(lambda: judge.calls >= 4)
    children = psutil.Process(run.pid).children(recursive=True)
    run.send_signal(signal.SIGINT)
    assert run.wait(30) == 130
    assert "Traceback" not in run.log.read_text()
    assert len(children) == 2
    wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in children), 2)
    judge.delay = 0
    found, scored, skipped, *left = counts(cli("run", *day, "--json"))
    assert (found, scored + skipped["already_reviewed"], left) == (12, 12, [0, 0])
    assert all("agent.review" in info.tags for info in infos(store, experiment))


@pytest.mark.parametrize(
    ("flags", "environment", "code", "cause"),
    [
        (["--experiment", "no-such"], {}, 2, "has no experiment 'no-such'"),
        (["--date", "2026-13-01"], {}, 2, "is not a date"),
        ([], {"TRACEJURY_TIMEZONE": "Seoul"}, 2, "is not a time zone"),
        ([], {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{free_port()}"}, 1, "connection refused"),
    ],
    ids=["experiment", "date", "zone", "mlflow"],
)
def test_bad_input_gets_one_sentence(cli, store, monkeypatch, flags, environment, code, cause):
    for name, value in {"TRACEJURY_EXPERIMENT": "any", **environment}.items():
        monkeypatch.setenv(name, value)
    (line,) = cli("run", *flags, code=code).stderr.splitlines()
    assert cause in line


def test_help_imports_nothing_heavy():
    code = "import sys, tracejury_cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "typer" in loaded
    assert not {"mlflow", "litellm", "sqlalchemy", "pydantic", "fastapi", "scipy"} & set(loaded)
