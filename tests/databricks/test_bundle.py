"""The bundle in examples/databricks-jobs."""

import base64
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import sqlalchemy as sa
import yaml
from databricks.sdk.service.jobs import JobSettings, TriggerType

from tests.support.proxy import Proxy
from tests.support.servers import free_port, wait_for
from tests.support.traces import log_turn, now_ms
from tracejury.db.tables.scoring import runs
from tracejury.tracking.trace import REVIEW_TAG
from tracejury_cli.trigger import Trigger

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "examples" / "databricks-jobs"
BUNDLE = yaml.safe_load((FOLDER / "databricks.yml").read_text())
JOBS, DEFAULTS = BUNDLE["resources"]["jobs"], {k: v.get("default") for k, v in BUNDLE["variables"].items()}
CASES = "id,question,conversation,turn\na,Price?,,\nb1,Hello,b,1\nb2,And now?,b,2\n"


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_the_sdk_knows_every_field_of_a_job(job):
    job = job | {"run_as": BUNDLE["run_as"]}
    assert JobSettings.from_dict(job).as_dict() == job  # it drops a field that it does not know


def test_every_trigger_of_a_job_is_accepted():
    assert {each.value.lower() for each in TriggerType} <= set(Trigger)


def test_the_defaults_are_those_of_the_manifests():
    assert f"TRACEJURY_TIMEZONE={DEFAULTS['timezone']}\n" in (ROOT / DEFAULTS["settings_file"]).read_text()


@pytest.fixture
def start_task(mlflow_url, tmp_path):
    """Starts a job's task as Databricks would, with a stand-in for the workspace's secrets."""
    secrets = {}

    def workspace(_, path):
        if key := parse_qs(urlsplit(path).query).get("key"):
            return 200, json.dumps({"value": base64.b64encode(secrets[key[0]].encode()).decode()})
        return 200, json.dumps({"secrets": [{"key": each} for each in secrets]} if "secrets" in path else {})

    def start(job, trigger, scope):
        secrets.update(scope)
        task = JOBS[job]["tasks"][0]["spark_python_task"]
        values = {"workspace.file_path": str(tmp_path), "job.trigger.type": trigger}
        values |= {f"var.{name}": value for name, value in DEFAULTS.items()}
        filled = [re.sub(r"\$?\{+([\w.]+)\}+", lambda m: values[m[1]], each) for each in task["parameters"]]
        ours = ("TRACEJURY_", "MLFLOW_TRACKING_", "OPENAI_", "DATABRICKS_")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        environment |= {"DATABRICKS_HOST": proxy.url, "DATABRICKS_TOKEN": "made-up", "HOME": str(tmp_path)}
        command = [sys.executable, FOLDER / task["python_file"], *filled]
        return subprocess.Popen(command, env=environment, stdout=-1, stderr=subprocess.STDOUT, text=True)

    with Proxy(mlflow_url, workspace) as proxy:
        yield start


def write_settings(settings):
    (path := Path(DEFAULTS["settings_file"])).parent.mkdir(parents=True)
    path.write_text("# The fleet's.\n" + "".join(f"{name}={value}\n" for name, value in settings.items()))


def test_a_task_without_the_fleets_database_fails(start_task):
    write_settings({})
    task = start_task("fetch", "periodic", {"TRACEJURY_MASK_KEY": "key"})
    assert "lacks TRACEJURY_DATABASE_URL, TRACEJURY_NATS_URL:" in task.communicate(timeout=60)[0]
    assert task.returncode == 1


def test_the_fleets_scorer_takes_what_each_task_queues(
    start_task, monkeypatch, request, cli, spawn, nats, judge, agent, store, experiment, tmp_path
):
    settings = {"TRACEJURY_EXPERIMENT": experiment.name, "MLFLOW_TRACKING_URI": store.address}
    settings |= {name: value for name, value in judge.environment.items() if name != "OPENAI_API_KEY"}
    settings |= {"TRACEJURY_LANGUAGE": "ko", "TRACEJURY_AGENT_TRACE_WAIT": "0"}
    scope = {"TRACEJURY_DATABASE_URL": f"sqlite:///{tmp_path}/fleet.db", "TRACEJURY_NATS_URL": nats.url}
    scope |= {"TRACEJURY_MASK_KEY": "a key for tests, long enough", "TRACEJURY_AGENT_URL": agent.url}
    write_settings(settings)
    for name, value in (settings | scope).items():
        monkeypatch.setenv(name, value)
    database, trace_id = request.getfixturevalue("sqlite"), log_turn(store, experiment, now_ms() - 86_400_000)
    spawn("serve", "scorer", "--port", free_port())
    Path("cases.csv").write_text(CASES)
    cli("golden", "import", "cases.csv", "--set", "core")

    triggers = {"golden_single": "periodic", "golden_multi": "one_time", "fetch": "run_job_task"}
    for task in [start_task(job, triggers[job], scope) for job in JOBS]:
        output = task.communicate(timeout=120)[0]
        assert task.returncode == 0, output
    wait_for(lambda: REVIEW_TAG in store.info(trace_id).tags)
    with database.read() as connection:
        assert sorted(connection.execute(sa.select(runs.c.traffic, runs.c.trigger, runs.c.kind))) == [
            ("golden", "one_time", "manual"),
            ("golden", "periodic", "daily"),
            ("production", "run_job_task", "manual"),
        ]
