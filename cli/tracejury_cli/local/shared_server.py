"""One private server for all the commands that share a folder."""

import fcntl
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tracejury.errors import Unavailable

Command = Callable[[int], list[str]]  # from the port to listen on
_KEEPER = Path(__file__).with_name("keeper.py")


@contextmanager
def shared_server(
    folder: Path, command: Command, start_seconds: float, environment: Mapping[str, str] | None = None
) -> Iterator[int]:
    """Yields the server's port once it is open. `command` is asked only if none runs."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "users.lock").open("a") as users:
        with (folder / "turn.lock").open("a") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            fcntl.flock(users, fcntl.LOCK_SH)
            with (folder / "keeper.lock").open("a") as alive:
                if _try_lock(alive):
                    _start(folder, command, environment, alive)
            port = int((folder / "port").read_text())
        try:
            _wait_until_open(folder, port, start_seconds)
            yield port
        finally:
            fcntl.flock(users, fcntl.LOCK_UN)
            time.sleep(0.1)  # for the keeper to take its exclusive lock, if we were the last
            # Granted at once while others remain, else when the server has ended: we leave no process behind.
            fcntl.flock(users, fcntl.LOCK_SH)


def _wait_until_open(folder: Path, port: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise Unavailable(f"The private {folder.name} server did not start: see {folder / 'log'}.")


def _start(folder: Path, command: Command, environment: Mapping[str, str] | None, alive: IO[str]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (folder / "port").write_text(str(port))
    with (folder / "log").open("w") as log:
        subprocess.Popen(
            [sys.executable, "-I", _KEEPER, folder / "users.lock", *command(port)],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[alive.fileno()],  # the keeper inherits the lock that says it lives
            start_new_session=True,  # one user's Ctrl-C is not for the others' server
        )


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
