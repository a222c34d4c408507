"""The servers that the measurements share."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import count

import httpx
import psutil

from benchmarks.fleet import TRACEJURY, Fleet, environment_for, new_folder
from benchmarks.speed.traces import DAY, log_day
from tests.support.judge import StandInJudge
from tests.support.servers import MlflowServer, NatsServer, PostgresServer
from tracejury.tracking.client import MlflowStore

IN_FLIGHT = 32


def cpu_seconds(process):
    """With its children, living or ended."""
    total = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])
    return total


class Servers(ExitStack):
    """MLflow with two workers, PostgreSQL, and the stand-in judge. The judge's limit is the only setting."""

    def __init__(self, mlflow_on="postgresql", options=None):
        super().__init__()
        self.mlflow_on, self.options = mlflow_on, options

    def __enter__(self):
        super().__enter__()
        self.folder = new_folder(self)
        self.postgres = self.enter_context(PostgresServer(self.folder / "postgres"))
        on_sqlite = self.mlflow_on == "sqlite"
        backend = "sqlite:///mlflow.db" if on_sqlite else self.postgres.create("mlflow")
        self.mlflow = self.enter_context(MlflowServer(self.folder / "mlflow", backend, 2))
        self.judge = self.enter_context(StandInJudge(delay=0.2, record=False))
        self.store = MlflowStore(self.mlflow.url)
        self.names = (f"bench{number}" for number in count())
        self.environment = environment_for(self.mlflow.url, self.judge, judge_max_in_flight=IN_FLIGHT)
        self.environment |= dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), self.judge.url)
        return self

    def new_day(self, traces, **shape):
        """An experiment with one unscored day. The judge's counts start again."""
        self.judge.reset()
        return log_day(self.store, next(self.names), traces, **shape)

    def mlflow_cpu(self):
        return cpu_seconds(psutil.Process(self.mlflow.process.pid))

    def postgres_cpu(self):
        pid = (self.postgres.folder / "data" / "postmaster.pid").read_text().split()[0]
        return cpu_seconds(psutil.Process(int(pid)))

    def run(self, experiment, **settings):
        """`tracejury run` in a new home. Gives its seconds of CPU."""
        settings["home"] = self.folder / next(self.names)
        environment = self.environment | {f"TRACEJURY_{k.upper()}": str(v) for k, v in settings.items()}
        command = [TRACEJURY, "run", "--experiment", experiment.name, "--date", str(DAY)]
        before = sum(os.times()[2:4])
        done = subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return sum(os.times()[2:4]) - before

    def script(self, experiment, workers):
        """Seconds that the script takes after its imports."""
        command = [sys.executable, "-m", "benchmarks.speed.script", experiment.id, str(workers)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        return float(done.stdout.split()[-1])

    @contextmanager
    def fleet(self, replicas):
        """Ready scorer replicas on an empty database and a new NATS."""
        name = next(self.names)
        with (
            NatsServer(self.folder / name) as nats,
            Fleet(self.environment, self.postgres.create(name), nats.url) as fleet,
        ):
            fleet.db.upgrade()  # a replica does that only after an upgrade of tracejury
            for number in range(1, replicas + 1):
                fleet.start(f"scorer-{number}")
            fleet.wait_until_up()
            yield fleet

    def write_ceiling(self, experiment):
        """Traces a second that MLflow takes as twelve assessments and a tag, over bare HTTP, at its best."""
        ids = [info.id for info in self.store.infos_between(experiment.id, 0, 2**42)]
        with httpx.Client(base_url=f"{self.mlflow.url}/api", timeout=60) as client:

            def write(trace_id):
                for number in range(12):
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
