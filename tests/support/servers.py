"""Real servers for tests and benchmarks, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import httpx

OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
}


def certificate(path):
    """For 127.0.0.1, and its own authority. The key is beside it."""
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test"
    files = ["-out", path, "-keyout", path.with_suffix(".key"), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", "req", *options.split(), *files], check=True, capture_output=True)
    return path


def free_port():
    """Left in TIME_WAIT: a server can bind it, but for a minute the kernel gives it to no parallel test."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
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
        # These are plain HTTP, and loading the certificates for each poll costs more than the request.
        return httpx.get(url, timeout=2, verify=False).is_success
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
    def __init__(self, folder, options=()):
        super().__init__(folder)
        self.options = options

    @property
    def url(self):
        return f"nats://127.0.0.1:{self.port}"

    def start(self):
        from tracejury_cli.local.private_nats import find_nats_server

        self.spawn(
            [
                find_nats_server(),
                "-a",
                "127.0.0.1",
                "-p",
                str(self.port),
                "-js",
                "-sd",
                "store",
                *self.options,
            ]
        )
        wait_for(lambda: listens(self.port), what="nats-server")
        return self

    def wipe(self):
        self.stop()
        shutil.rmtree(self.folder / "store")
        self.start()


class PgBouncer(Server):
    """Transaction mode, with so few server connections that clients must share them."""

    def __init__(self, folder, postgres_url):
        super().__init__(folder)
        self.target = urlsplit(postgres_url)

    @property
    def url(self):
        return f"postgresql://{self.target.username}@127.0.0.1:{self.port}{self.target.path}"

    def start(self):
        target = self.target
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={target.hostname} port={target.port} user={target.username}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 4\n"
        )
        user = ["--user", "nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
        self.spawn([os.environ["TEST_PGBOUNCER"], *user, "pgbouncer.ini"])
        wait_for(lambda: listens(self.port), 10, "PgBouncer")
        return self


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


class PostgresServer(Server):
    """For benchmarks, which stop it and want it durable. It needs a folder that `postgres` can enter."""

    def url(self, database):
        return f"postgresql+psycopg://postgres@127.0.0.1:{self.port}/{database}"

    def start(self):
        if not (self.folder / "data").exists():
            self.folder.chmod(0o777)
            self._run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--pgdata=data")
        options = f"-p {self.port} -k '' -c listen_addresses=127.0.0.1 -c max_connections=200"
        self._run("pg_ctl", "--wait", "--pgdata=data", "--log=data/log", "--options", options, "start")
        return self

    def stop(self):
        if (self.folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "--pgdata=data", "--mode=immediate", "stop")

    def create(self, database):
        self._run("createdb", "--host=127.0.0.1", f"--port={self.port}", "--username=postgres", database)
        return self.url(database)

    def _run(self, program, *arguments):
        found = shutil.which(program) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        subprocess.run([found, *arguments], cwd=self.folder, user=user, check=True, stdout=subprocess.DEVNULL)
