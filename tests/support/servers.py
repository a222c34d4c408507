"""Real servers for tests and benchmarks, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx

OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=60, what="the condition"):
    """Returns the first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def answers(url):
    try:
        return httpx.get(url, timeout=2).is_success
    except httpx.HTTPError:
        return False


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    """A process that can be stopped and started again on the same port and folder."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def spawn(self, command, environment=None):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, env=environment, stdout=log, stderr=log, start_new_session=True
            )

    def stop(self):
        if self.process:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None


class NatsServer(Server):
    @property
    def url(self):
        return f"nats://127.0.0.1:{self.port}"

    def start(self):
        from tracejury_cli.local.nats_binary import find_nats_server

        self.spawn([find_nats_server(), "-a", "127.0.0.1", "-p", str(self.port), "-js", "-sd", "store"])
        wait_for(lambda: listens(self.port), what="nats-server")
        return self

    def wipe(self):
        self.stop()
        shutil.rmtree(self.folder / "store")
        self.start()


class MlflowServer(Server):
    def __init__(self, folder, backend="sqlite:///mlflow.db", workers=1):
        super().__init__(folder)
        self.backend, self.workers = backend, workers

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        # The bare PATH keeps `docker` away: with it, each worker would call the Docker socket.
        environment = {"PATH": str(Path(sys.executable).parent), "HOME": str(self.folder), **OFFLINE}
        environment["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
        options = f"--host 127.0.0.1 --port {self.port} --workers {self.workers}".split()
        command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", self.backend, *options]
        self.spawn(command, environment)
        wait_for(lambda: answers(f"{self.url}/health"), 180, "MLflow")
        return self
