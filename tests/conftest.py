import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
import sqlalchemy as sa
from hypothesis import settings as hypothesis_settings

from tests.support.servers import OFFLINE, MlflowServer, NatsServer
from tracejury.db.database import Database
from tracejury.environment import set_process_defaults
from tracejury.settings import load_settings
from tracejury.tracking.store import open_store

pytest_plugins = [
    "tests.support.agent",
    "tests.support.browser",
    "tests.support.judge",
    "tests.support.slack",
]
os.environ.update(OFFLINE)
set_process_defaults()
hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100
)
hypothesis_settings.load_profile("seeded")

POSTGRES = os.environ.get("TEST_POSTGRES_URL")
TRACEJURY = os.environ.get("TEST_COMMAND") or str(Path(sys.executable).with_name("tracejury"))


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    """No test sees the developer's settings, state or keys."""
    for name in list(os.environ):
        if name.startswith(("TRACEJURY_", "MLFLOW_TRACKING_", "OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TRACEJURY_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def mlflow_url(tmp_path_factory):
    """One server for the whole session; tests keep apart by experiment."""
    if running := os.environ.get("TEST_MLFLOW_URL"):
        yield running
        return
    with MlflowServer(tmp_path_factory.mktemp("mlflow")) as server:
        yield server.url


@pytest.fixture
def store(mlflow_url, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_url)
    return open_store(load_settings())


@pytest.fixture
def experiment(store):
    return store.experiment(f"test-{uuid.uuid4().hex[:12]}", create=True)


@pytest.fixture
def nats(tmp_path, monkeypatch):
    with NatsServer(tmp_path / "nats") as server:
        monkeypatch.setenv("TRACEJURY_NATS_URL", server.url)
        yield server


@pytest.fixture
def postgres_url():
    """A new, empty database."""
    if not POSTGRES:
        pytest.skip("TEST_POSTGRES_URL is not set")
    name = f"test_{uuid.uuid4().hex}"
    admin = sa.create_engine(sa.make_url(POSTGRES).set(drivername="postgresql+psycopg"))
    with admin.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield admin.url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    admin.dispose()


@pytest.fixture
def sqlite():
    """For slow tests whose subject is not SQL."""
    load_settings().secret("mask_key")
    database = Database.open(load_settings())
    yield database
    database.close()


@pytest.fixture(
    params=["sqlite", *([pytest.param("postgres", marks=pytest.mark.postgres)] if POSTGRES else [])]
)
def db(request, monkeypatch):
    """Runs the test on SQLite and, when TEST_POSTGRES_URL is set, on PostgreSQL too."""
    if request.param == "postgres":
        monkeypatch.setenv("TRACEJURY_DATABASE_URL", request.getfixturevalue("postgres_url"))
        monkeypatch.setenv("TRACEJURY_MASK_KEY", "a key for tests, long enough to be one")
    load_settings().secret("mask_key")
    database = Database.open(load_settings())
    yield database
    database.close()


@pytest.fixture
def cli():
    """Runs the installed command, as a user would, and checks its exit code."""

    def run(*arguments, code=0):
        done = subprocess.run([TRACEJURY, *map(str, arguments)], capture_output=True, text=True, timeout=240)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def spawn(tmp_path):
    """Starts the command in the background. Its output goes to the file `process.log`."""
    started = []

    def start(*arguments):
        log = tmp_path / f"process-{len(started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen([TRACEJURY, *map(str, arguments)], stdout=output, stderr=output)
        process.log = log
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()
