"""Reads an installation as its users do: by the command, the pages and SQL.

The same code records a release's answers and asks today's code for them, so it imports nothing of tracejury.
"""

import html
import json
import os
import re
import socket
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import sqlalchemy as sa

OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
}
_FIGURE = re.compile(r"(?<![\w.])[-+−]?\d+(?:[.,:-]\d+)*%?")


@dataclass
class Installation:
    """A home in `folder`, with its own SQLite database unless `postgres_url` names another."""

    command: str
    folder: Path
    postgres_url: str | None = None
    variables: dict | None = None

    @property
    def home(self):
        return self.folder / "home"

    def environment(self, **more):
        # Nothing is inherited, and text never expires: neither the developer nor the date may matter.
        names = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LOGNAME": "dana", **OFFLINE}
        names |= {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
        names |= {"TRACEJURY_HOME": str(self.home), "TRACEJURY_RETENTION_DAYS": "0"}
        if self.postgres_url:
            names["TRACEJURY_DATABASE_URL"] = self.postgres_url
        return names | (self.variables or {}) | more

    def run(self, *arguments, **variables):
        """The exit code and the JSON. Code 1 is an answer too: it says that something is pending."""
        done = self._run([*map(str, arguments), "--json"], self.environment(**variables))
        assert done.returncode in (0, 1), (arguments, done.stderr)
        assert done.stdout, (arguments, done.stderr)
        return {"code": done.returncode, "json": json.loads(done.stdout)}

    def _run(self, arguments, env):
        command = [self.command, *arguments]
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, timeout=240)

    def _start(self, arguments, env, log):
        with log.open("a") as out:
            return subprocess.Popen(
                [self.command, *arguments], cwd=self.folder, env=env, stdout=out, stderr=out
            )

    @contextmanager
    def started(self, *arguments, **variables):
        process = self._start(map(str, arguments), self.environment(**variables), self.folder / "process.log")
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()

    @contextmanager
    def serving(self, service, token, **variables):
        """An HTTP client of the service. `token` names the home's file that signs it in."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with (
            self.started("serve", service, "--port", port, **variables) as process,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
        ):
            deadline = time.monotonic() + 90
            while not _is_up(client):
                assert process.poll() is None, (self.folder / "process.log").read_text()
                assert time.monotonic() < deadline, f"the {service} did not start"
                time.sleep(0.1)
            client.headers["Authorization"] = f"Bearer {(self.home / token).read_text().strip()}"
            yield client

    @contextmanager
    def reporter(self):
        """The pages, with MLflow down: its address is a port that is held here and refuses connections."""
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            address = f"http://127.0.0.1:{closed.getsockname()[1]}"
            with self.serving("reporter", "review_token", MLFLOW_TRACKING_URI=address) as client:
                yield client

    @contextmanager
    def connect(self):
        url = sa.make_url(self.postgres_url or f"sqlite:///{self.home / 'tracejury.db'}")
        engine = sa.create_engine(url.set(drivername="postgresql+psycopg") if self.postgres_url else url)
        try:
            with engine.begin() as connection:
                yield connection
        finally:
            engine.dispose()

    def tables(self):
        """{table: {primary key: row}}, without the schema's revision, which migrations move."""
        with self.connect() as connection:
            schema = sa.MetaData()
            schema.reflect(connection)
            return {
                name: {
                    " ".join(str(row[key]) for key in sorted(table.primary_key.columns.keys())): row
                    for row in _plain(connection.execute(table.select()))
                }
                for name, table in schema.tables.items()
                if name != "alembic_version"
            }

    def view(self, name):
        with self.connect() as connection:
            return _plain(connection.exec_driver_sql(f"SELECT * FROM {name}"))

    def use_secrets(self):
        """A fleet generates no secrets, so it is given those of the home."""
        secrets = {name: (self.home / name).read_text().strip() for name in ("mask_key", "review_token")}
        self.variables = {f"TRACEJURY_{name.upper()}": value for name, value in secrets.items()}


def page_text(client, path):
    response = client.get(path)
    assert response.status_code == 200, (path, response.status_code)
    content = response.text.partition("<main")[2].partition(">")[2].partition("</main>")[0]
    # A chart's axes are a matter of drawing. Its figures are in the table under it.
    content = re.sub(r"<svg.*?</svg>|</?(?:mark|wbr)\b[^>]*>", "", content, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", content)).split())


def figures_in(text):
    return Counter(_FIGURE.findall(text))


def _is_up(client):
    try:
        return client.get("/healthz").is_success
    except httpx.TransportError:
        return False


def _plain(result):
    """As JSON has them, so that the two databases' dates and decimals compare equal."""
    rows = [dict(row) for row in result.mappings()]
    return json.loads(json.dumps(rows, default=lambda v: v.isoformat() if hasattr(v, "year") else float(v)))
