import gc
import os
import shutil
import uuid
from contextlib import closing, contextmanager

import pytest
import sqlalchemy as sa
from hypothesis import settings as hypothesis_settings

from tests.support import command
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
gc.set_threshold(50_000)  # with this many modules loaded, frequent collections cost a tenth of the time


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    """No test sees the developer's settings, state or keys."""
    for name in list(os.environ):
        if name.startswith(command.OF_THE_DEVELOPER):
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


@contextmanager
def _postgres_database(template="template1"):
    if not POSTGRES:
        pytest.skip("TEST_POSTGRES_URL is not set")
    name = f"test_{uuid.uuid4().hex}"
    admin = sa.create_engine(sa.make_url(POSTGRES).set(drivername="postgresql+psycopg"))
    with admin.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {template}")
        yield admin.url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    admin.dispose()


def _migrated(url):
    with closing(Database(url)) as database:
        database.upgrade()
    return database.url.database


@pytest.fixture(scope="session")
def _sqlite_template(tmp_path_factory):
    """The migrations run once, and each test gets a copy of the result."""
    return _migrated(f"sqlite:///{tmp_path_factory.mktemp('template') / 'tracejury.db'}")


@pytest.fixture(scope="session")
def _postgres_template():
    with _postgres_database() as url:
        yield _migrated(url)


@pytest.fixture
def postgres_url(request):
    """A new database: empty, or that of `db` in a test that has one."""
    template = request.getfixturevalue("_postgres_template") if "db" in request.fixturenames else "template1"
    with _postgres_database(template) as url:
        yield url


def _opened(template):
    settings = load_settings()
    settings.secret("mask_key")
    if not settings.database_url and not (file := settings.state_dir() / "tracejury.db").exists():
        shutil.copy(template, file)
    return closing(Database.open(settings))


@pytest.fixture
def sqlite(_sqlite_template):
    """For slow tests whose subject is not SQL."""
    with _opened(_sqlite_template) as database:
        yield database


@pytest.fixture(
    params=["sqlite", *([pytest.param("postgres", marks=pytest.mark.postgres)] if POSTGRES else [])]
)
def db(request, monkeypatch, _sqlite_template):
    """Runs the test on SQLite and, when TEST_POSTGRES_URL is set, on PostgreSQL too."""
    if request.param == "postgres":
        monkeypatch.setenv("TRACEJURY_DATABASE_URL", request.getfixturevalue("postgres_url"))
        monkeypatch.setenv("TRACEJURY_MASK_KEY", "a key for tests, long enough to be one")
    with _opened(_sqlite_template) as database:
        yield database


@pytest.fixture(scope="session")
def forks():
    command.prepare()


@pytest.fixture
def cli(forks):
    """Runs the command in a process of its own, and checks its exit code."""

    def run(*arguments, code=0):
        done = command.run(arguments)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def spawn(forks, tmp_path):
    """Starts the command in the background. Its output goes to the file `process.log`."""
    started = []

    def start(*arguments):
        log = tmp_path / f"process-{len(started)}.log"
        process = command.start(arguments, log, log)
        process.log = log
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()
