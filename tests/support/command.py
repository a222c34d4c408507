"""Starts `tracejury` as a process of its own, forked from one that has done the slow imports.

With TEST_COMMAND, that executable is started instead, as .ci/run does for the main job.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import chdir, suppress
from multiprocessing import connection, forkserver
from pathlib import Path
from unittest.mock import patch

from tracejury.environment import OFFLINE

EXECUTABLE = os.environ.get("TEST_COMMAND") or str(Path(sys.executable).with_name("tracejury"))
# Read when Python starts or a library is imported, which is too early for a fork to have its own.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "LITELLM_")
OF_THE_DEVELOPER = ("TRACEJURY_", "MLFLOW_TRACKING_", "OPENAI_", "ANTHROPIC_")
_FIRST_ENVIRONMENT = OFFLINE | {
    name: value for name, value in os.environ.items() if not name.startswith(OF_THE_DEVELOPER)
}
_ROOT = Path(__file__).parents[2]
_lock = threading.Lock()  # multiprocessing loses an exit code that two threads read


def start(arguments, out, err, environment=None, cwd=None):
    """Output is appended to the files `out` and `err`. The result is used like a Popen."""
    command, environment = [EXECUTABLE, *map(str, arguments)], dict(environment or os.environ)
    with Path(out).open("a") as stdout, Path(err).open("a") as stderr:
        if "TEST_COMMAND" in os.environ or _differs_at_start(environment):
            return subprocess.Popen(command, stdout=stdout, stderr=stderr, env=environment, cwd=cwd)
    return Fork(command, out, err, environment, cwd or Path.cwd())


def run(arguments, environment=None, cwd=None):
    """Like subprocess.run, with the output as text."""
    with tempfile.TemporaryDirectory() as folder:
        out, err = Path(folder, "out"), Path(folder, "err")
        process = start(arguments, out, err, environment, cwd)
        try:
            code = process.wait(240)
        finally:
            process.kill()
        return subprocess.CompletedProcess(process.args, code, out.read_text(), err.read_text())


class Fork:
    def __init__(self, command, *surroundings):
        self.args = command
        forking = multiprocessing.get_context("forkserver")
        self._process = forking.Process(target=_become, args=(command, *surroundings))
        with _lock:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _lock:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        connection.wait([self._process.sentinel], timeout)
        if (code := self.poll()) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return code

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _differs_at_start(environment):
    return any(
        value != _FIRST_ENVIRONMENT.get(name)
        for name, value in environment.items()
        if name.startswith(_READ_AT_START)
    )


def prepare():
    """Starts the process to fork from. The `forks` fixture does, before a test sets variables of its own."""
    if "TEST_COMMAND" in os.environ:
        return
    forkserver.set_forkserver_preload(["tests.support.preload", "pytest", __name__])
    with chdir(_ROOT), patch.dict(os.environ, _FIRST_ENVIRONMENT, clear=True):
        forkserver.ensure_running()


def _become(command, out, err, environment, cwd):
    from tracejury_cli.main import main

    assert "tests.support.preload" in sys.modules, "Use the `forks` fixture, or see why that module fails."
    for number, path in ((1, out), (2, err)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = command
    main()
