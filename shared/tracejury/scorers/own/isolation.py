"""Users' code runs in processes of its own, because a thread that hangs cannot be stopped."""

import queue
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from functools import cache
from multiprocessing import Pipe

from tracejury.scorers.base import Inquiry, Scorer
from tracejury.scorers.conversations.base import ConversationScorer
from tracejury.scorers.conversations.whole import Conversation
from tracejury.turn import Turn
from tracejury.verdict import Kind, Status, Verdict

# -P: a file in the working directory must not hide a package. Prints go to standard error.
_WORKER = (sys.executable, "-Pu", "-m", "tracejury.scorers.own.worker")
_PROCESSES = 4  # for each scorer
_START_SECONDS = 120
_STRIKES = 3  # after this many time-outs in a row a scorer rests, or it would slow every trace down
_REST = 10  # times the time-out


@dataclass(frozen=True)
class OwnCode(Scorer):
    kind = Kind.CODE

    name: str  # type: ignore[misc]
    where: str
    source_hash: str
    timeout: float
    asks_a_model: bool = False  # then it gets masked text, as the judge does
    needs_expectations: bool = False

    def identity(self) -> object:
        """Neither the file's place nor the time-out changes a verdict."""
        return self.source_hash

    def score(self, turn: Turn) -> Verdict | Inquiry:
        return _pool(self).score(turn)


@dataclass(frozen=True)
class OwnSessionCode(ConversationScorer, OwnCode):
    """One of MLflow's session-level scorers."""

    name: str  # type: ignore[misc]

    def rule(self, whole: Conversation) -> Verdict:
        return _pool(self).score(whole)


class _Worker:
    def __init__(self, where: str) -> None:
        self._pipe, far_end = Pipe()
        with far_end:
            command = [*_WORKER, str(far_end.fileno()), where]
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=2, pass_fds=[far_end.fileno()]
            )
        self._receive(_START_SECONDS)

    def score(self, turn: Turn, timeout: float) -> Verdict:
        self._pipe.send((turn, timeout))
        return self._receive(timeout)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def _receive(self, timeout: float) -> Verdict:
        try:
            if not self._pipe.poll(timeout):
                raise TimeoutError
            verdict: Verdict = self._pipe.recv()
        except (EOFError, OSError):
            self._process.kill()
            self._process.wait()
            self._pipe.close()
            raise
        return verdict


class _Pool:
    """The processes of one scorer. Each ends by itself when this process does."""

    def __init__(self, scorer: OwnCode) -> None:
        self._scorer = scorer
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._slots = threading.Semaphore(_PROCESSES)
        self._starting = threading.Lock()  # one at a time: a quick scorer is free before a second starts
        self._strikes, self._rests_until = 0, 0.0

    def score(self, turn: Turn) -> Verdict:
        timeout = self._scorer.timeout
        with self._slots:
            if time.monotonic() < self._rests_until:
                return Verdict(
                    Status.ERRORED, reason=f"The scorer was not run: it hung {_STRIKES} times in a row."
                )
            try:
                worker = self._worker()
                verdict = worker.score(turn, timeout)
            except TimeoutError:
                self._strikes += 1
                if self._strikes >= _STRIKES:
                    self._rests_until = time.monotonic() + _REST * timeout
                reason = f"The scorer timed out: no verdict within {timeout:g} s (own_scorer_timeout)."
                return Verdict(Status.ERRORED, reason=reason)
            except (EOFError, OSError):
                return Verdict(Status.ERRORED, reason="The scorer's process died before it gave a verdict.")
            self._strikes = 0
            self._idle.put(worker)
            return verdict

    def _worker(self) -> _Worker:
        if worker := self._idle_worker(0):
            return worker
        with self._starting:
            return self._idle_worker(0.05) or _Worker(self._scorer.where)

    def _idle_worker(self, patience: float) -> _Worker | None:
        try:
            while not (worker := self._idle.get(timeout=patience)).is_alive():
                pass
        except queue.Empty:
            return None
        return worker


_pool = cache(_Pool)  # selections with other rules share the processes
