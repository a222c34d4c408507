"""Measures how long SQLite's one write lock is held."""

import time
from contextlib import contextmanager

from tracejury.db.database import Database


class Timed(Database):
    """Keeps the longest write transaction, by the clock and in CPU time."""

    longest = longest_cpu = 0

    @contextmanager
    def write(self):
        with super().write() as connection:
            began, cpu = time.monotonic(), time.thread_time()
            yield connection
        self.longest = max(self.longest, time.monotonic() - began)
        self.longest_cpu = max(self.longest_cpu, time.thread_time() - cpu)
