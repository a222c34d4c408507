"""The process that runs one user's scorer: a turn comes in, a verdict goes out."""

import asyncio
import inspect
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from tracejury.environment import set_process_defaults
from tracejury.scorers.own import mlflow_scorers
from tracejury.scorers.own.importing import import_scorer
from tracejury.scorers.own.results import as_verdict
from tracejury.turn import Turn
from tracejury.verdict import Status, Verdict


def serve(pipe: Connection, where: str) -> None:
    scorer, _ = import_scorer(where)
    pipe.send(Verdict())  # ready: loading does not count against the time-out
    with asyncio.Runner() as runner:  # one loop, which an async scorer's clients stay bound to
        while True:
            turn, timeout = pipe.recv()
            # The alarm ends this process even when the parent is gone and no thread here can run.
            signal.alarm(int(timeout) + 2)
            verdict = _score(scorer, turn, runner)
            signal.alarm(0)
            pipe.send(verdict)


def _score(scorer: Any, turn: Turn, runner: asyncio.Runner) -> Verdict:
    try:
        if mlflow_scorers.is_one(scorer):
            return mlflow_scorers.run(scorer, turn)
        result = scorer(turn)
        return as_verdict(runner.run(result) if inspect.iscoroutine(result) else result)
    except (Exception, SystemExit) as error:
        return Verdict(Status.ERRORED, reason=f"The scorer raised {type(error).__name__}: {error}")


def _end_with(parent: int) -> None:
    """A scorer that hangs would never notice that its pipe has closed."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(0)


if __name__ == "__main__":
    set_process_defaults()  # the parent may be a user's program, which has not
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback on Ctrl-C
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    with suppress(EOFError, OSError):
        serve(Connection(int(sys.argv[1])), sys.argv[2])
    os._exit(0)  # a normal exit would wait for threads that the scorer left running
