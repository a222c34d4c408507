"""The servers and processes that the measurements share."""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import httpx
import psutil
import sqlalchemy as sa

from benchmarks.speed.traces import DAY
from tests.support.judge import StandInJudge
from tests.support.servers import (
    OFFLINE,
    MlflowServer,
    NatsServer,
    PostgresServer,
    answers,
    free_port,
    wait_for,
)
from tracejury.db.database import Database
from tracejury.db.tables.scoring import work
from tracejury.tracking.client import MlflowStore

TRACEJURY = Path(sys.executable).with_name("tracejury")
IN_FLIGHT = 32


class Rig(ExitStack):
    """MLflow with two workers on PostgreSQL, and the stand-in judge."""

    def __enter__(self):
        super().__enter__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o755)
        self.postgres = self.enter_context(PostgresServer(self.folder / "postgres"))
        self.mlflow = self.enter_context(
            MlflowServer(self.folder / "mlflow", self.postgres.create("mlflow"), 2)
        )
        self.judge = self.enter_context(StandInJudge(delay=0.2, record=False))
        self.store = MlflowStore(self.mlflow.url)
        self.names = (f"bench{number}" for number in count())
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("TRACEJURY_")},
            **OFFLINE,
            **self.judge.environment,
            "MLFLOW_TRACKING_URI": self.mlflow.url,
            "OPENAI_BASE_URL": self.judge.url,
            "OPENAI_API_BASE": self.judge.url,
            "TRACEJURY_SCORERS_OFF": "pii_leak",  # leaves the ten that the script has
            "TRACEJURY_JUDGE_MAX_IN_FLIGHT": str(IN_FLIGHT),
            "TRACEJURY_MASK_KEY": "a key for the benchmark",
        }
        return self

    def script(self, experiment, workers):
        """Seconds that the script takes."""
        command = [sys.executable, "-m", "benchmarks.speed.script", experiment.id, str(workers)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        return float(done.stdout.split()[-1])

    @contextmanager
    def fleet(self, replicas, judge_parallel=IN_FLIGHT // 2):
        """Ready scorer replicas on a new database and a new NATS."""
        name = next(self.names)
        with NatsServer(self.folder / name) as nats, ExitStack() as stack:
            url = self.postgres.create(name)
            fleet = Fleet(
                {**self.environment, "TRACEJURY_DATABASE_URL": url, "TRACEJURY_NATS_URL": nats.url}, url
            )
            stack.callback(fleet.db.close)
            ports = [free_port() for _ in range(replicas)]
            for port in ports:
                command = [
                    TRACEJURY,
                    "serve",
                    "scorer",
                    "--port",
                    str(port),
                    "--judge-parallel",
                    str(judge_parallel),
                ]
                scorer = psutil.Popen(command, env=fleet.environment, stderr=subprocess.DEVNULL)
                stack.callback(scorer.wait)
                stack.callback(scorer.kill)
                fleet.scorers.append(scorer)
            wait_for(lambda: all(answers(f"http://127.0.0.1:{port}/readyz") for port in ports), 180)
            yield fleet

    def write_ceiling(self, experiment):
        """Traces a second that MLflow takes as ten assessments and a tag, over bare HTTP, at its best."""
        ids = [info.id for info in self.store.infos_between(experiment.id, 0, 2**42)]
        with httpx.Client(base_url=f"{self.mlflow.url}/api", timeout=60) as client:

            def write(trace_id):
                for number in range(10):
                    source = {"source_type": "CODE", "source_id": "bench"}
                    body = {"assessment_name": f"s{number}", "source": source, "feedback": {"value": True}}
                    body |= {"trace_id": trace_id, "rationale": "It passes."}
                    path = f"/3.0/mlflow/traces/{trace_id}/assessments"
                    client.post(path, json={"assessment": body}).raise_for_status()
                tag = {"key": "agent.review", "value": "bench"}
                client.patch(f"/2.0/mlflow/traces/{trace_id}/tags", json=tag).raise_for_status()

            rates = []
            for offset, threads in enumerate((4, 16)):
                began = time.monotonic()
                with ThreadPoolExecutor(threads) as pool:
                    written = list(pool.map(write, ids[offset::2]))
                rates.append(len(written) / (time.monotonic() - began))
        return max(rates)


class Fleet:
    def __init__(self, environment, url):
        self.environment, self.db, self.scorers = environment, Database(url), []

    def command(self, name, experiment):
        """What it prints, and the seconds that it takes."""
        began = time.monotonic()
        arguments = [TRACEJURY, name, "--experiment", experiment.name, "--date", str(DAY), "--json"]
        done = subprocess.run(arguments, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout), time.monotonic() - began

    def owed(self, *topics):
        with self.db.read() as connection:
            return connection.scalar(sa.select(sa.func.count()).where(work.c.topic.in_(topics)))

    def wait_until_done(self, *topics):
        deadline = time.monotonic() + 3600
        while left := self.owed(*topics):
            assert time.monotonic() < deadline, f"{left} events are still owed"
            time.sleep(0.25 + left / 5000)
