"""tracejury's services as real processes on loopback, for the benchmarks that load or break them."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import sqlalchemy as sa

from tests.support.servers import OFFLINE, answers, free_port, wait_for
from tracejury.db.database import Database
from tracejury.db.tables.scoring import work

TRACEJURY = Path(sys.executable).with_name("tracejury")
TOKEN = "a-feedback-token-for-the-benchmarks"
_SECRETS = {"mask_key": "a key for the benchmarks", "feedback_token": TOKEN, "review_token": f"not-{TOKEN}"}
_EXPECTED = re.compile(r'"level": "(info|warning)"')


def new_folder(stack):
    """One that PostgreSQL's own user can enter, removed with the stack."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    folder.chmod(0o755)
    return folder


def environment_for(mlflow_url, judge=None, **settings):
    """These settings and none of the caller's."""
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith("TRACEJURY_")},
        **{f"TRACEJURY_{name.upper()}": str(value) for name, value in (_SECRETS | settings).items()},
        **OFFLINE,
        **(judge.environment if judge else {}),
        "MLFLOW_TRACKING_URI": mlflow_url,
    }


class Fleet(ExitStack):
    """Services that share a database and a NATS. On exit it kills them, and prints their last errors."""

    def __init__(self, environment, database_url, nats_url):
        super().__init__()
        self.folder, self.ports, self.processes = new_folder(self), {}, {}
        self.environment = environment | {
            "TRACEJURY_HOME": str(self.folder / "home"),
            "TRACEJURY_DATABASE_URL": database_url,
            "TRACEJURY_NATS_URL": nats_url,
        }
        self.db = Database(database_url)
        self.callback(self._end)

    def start(self, name, *flags):
        """`scorer-2` is a replica of the scorer. A name that is started again keeps its port."""
        port = self.ports.setdefault(name, free_port())
        command = [TRACEJURY, "serve", name.partition("-")[0], "--port", str(port), *map(str, flags)]
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = psutil.Popen(
                command, env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )

    def kill(self, name):
        process = self.processes.pop(name)
        if process.poll() is None:
            process.kill()
        process.wait()

    def url(self, name):
        return f"http://127.0.0.1:{self.ports[name]}"

    def wait_until_up(self, probe="readyz"):
        def all_answer():
            assert all(each.poll() is None for each in self.processes.values()), "a service ended by itself"
            return all(answers(f"{self.url(name)}/{probe}") for name in self.processes)

        wait_for(all_answer, 180, "the services")

    def command(self, *arguments, check=True):
        """What it prints with --json. Without `check`, it may leave traces failed or pending."""
        command = [TRACEJURY, *map(str, arguments), "--json"]
        done = subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode in ((0,) if check else (0, 1)), done.stdout + done.stderr
        return json.loads(done.stdout)

    def count(self, source, *where):
        with self.db.read() as connection:
            return connection.scalar(sa.select(sa.func.count()).select_from(source).where(*where))

    def wait_until_done(self, *topics, seconds=3600):
        """Until no event of these topics, or with none named of any, is owed."""
        deadline = time.monotonic() + seconds
        while left := self.count(work, work.c.topic.in_(topics) if topics else sa.true()):
            assert time.monotonic() < deadline, f"{left} events are still owed"
            time.sleep(0.25 + left / 5000)

    def _end(self):
        for name in list(self.processes):
            self.kill(name)
        self.db.close()
        for log in sorted(self.folder.glob("*.log")):
            for line in [each for each in log.read_text().splitlines() if not _EXPECTED.search(each)][-8:]:
                print(f"{log.stem}: {line[:1500]}", file=sys.stderr)
