"""The servers that the measurements share."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count

import httpx

from benchmarks.fleet import Fleet, environment_for, new_folder
from tests.support.judge import StandInJudge
from tests.support.servers import MlflowServer, NatsServer, PostgresServer
from tracejury.tracking.client import MlflowStore

IN_FLIGHT = 32


class Servers(ExitStack):
    """MLflow with two workers on PostgreSQL, and the stand-in judge."""

    def __enter__(self):
        super().__enter__()
        self.folder = new_folder(self)
        self.postgres = self.enter_context(PostgresServer(self.folder / "postgres"))
        self.mlflow = self.enter_context(
            MlflowServer(self.folder / "mlflow", self.postgres.create("mlflow"), 2)
        )
        self.judge = self.enter_context(StandInJudge(delay=0.2, record=False))
        self.store = MlflowStore(self.mlflow.url)
        self.names = (f"bench{number}" for number in count())
        self.environment = environment_for(
            self.mlflow.url,
            self.judge,
            scorers_off="pii_leak",  # leaves the ten that the script has
            judge_max_in_flight=IN_FLIGHT,
        ) | dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), self.judge.url)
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
        with (
            NatsServer(self.folder / name) as nats,
            Fleet(self.environment, self.postgres.create(name), nats.url) as fleet,
        ):
            for number in range(1, replicas + 1):
                fleet.start(f"scorer-{number}", "--judge-parallel", judge_parallel)
            fleet.wait_until_up()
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
