"""Runs a server for as long as any process holds a shared lock on a file.

The kernel drops a process's locks however it ends, so the server ends with its last user, also after kill -9.
This file is run as a script, by path: it imports nothing of ours and starts at once.
"""

import fcntl
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress


def keep(users_path: str, command: list[str]) -> None:
    alone = threading.Event()
    users = os.open(users_path, os.O_RDWR)

    def wait_until_alone() -> None:
        fcntl.flock(users, fcntl.LOCK_EX)  # held until we exit, which makes a new user wait for that
        alone.set()

    threading.Thread(target=wait_until_alone, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: alone.set())
    while not alone.is_set():  # a server that dies is started again
        server = subprocess.Popen(command, process_group=0)
        while server.poll() is None and not alone.wait(0.5):
            pass
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(server.pid, signal.SIGTERM)
            server.wait(5)
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
        alone.wait(1)


if __name__ == "__main__":
    keep(sys.argv[1], sys.argv[2:])
