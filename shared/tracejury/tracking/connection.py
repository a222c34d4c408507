"""Reaching an MLflow server: its address, what it can do, its rate limit, and its errors as ours."""

import random
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar
from urllib.parse import urlsplit

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from tracejury.errors import BadInput, causes, first_line
from tracejury.tracking.mlflow_internals import TracingClient, http_status, search_one_dataset, stated_version
from tracejury.tracking.store import MlflowRefused, MlflowUnavailable, MlflowUnsupported, NotInMlflow

P = ParamSpec("P")
T = TypeVar("T")
Version = tuple[int, ...]

OLDEST = (3, 4)
CLIENT_ERRORS = (MlflowException, OSError)

_LULL = 20  # seconds without a 429, after which the next one starts a new count


class Connection:
    def __init__(
        self, uri: str, ui_url: str | None = None, probe_seconds: float = 8, throttled_seconds: float = 70
    ) -> None:
        """Nothing but 429 for `throttled_seconds`, which outlast a limit per minute, is an outage."""
        self._probe_seconds, self._throttled_seconds = probe_seconds, throttled_seconds
        self._throttled: tuple[float, float] | None = None  # the first and latest 429 since a call succeeded
        self._version: Version | None = None
        self._is_checked = False
        if not uri:
            raise BadInput(
                "MLFLOW_TRACKING_URI is not set: set it to the MLflow server that holds the traces."
            )
        self.address = re.sub(r"//[^/]*@", "//", uri).rstrip("/")  # for messages and links: no password
        self.ui_url = ui_url.rstrip("/") if ui_url else self.address if uri.startswith("http") else None
        if not urlsplit(uri).scheme and uri != "databricks":
            raise BadInput(f"MLFLOW_TRACKING_URI is {self.address!r}: it needs a scheme, such as http://.")
        if uri.startswith("http") and "/#/" in uri:
            server = self.address.partition("/#/")[0]
            raise BadInput(f"MLFLOW_TRACKING_URI is a page of MLflow's UI: set it to {server}.")
        try:
            self.client, self.tracing = self._clients(uri)
        except MlflowException as error:
            raise BadInput(f"MLFLOW_TRACKING_URI ({self.address}) is wrong: {first_line(error)}") from None

    def probe(self) -> None:
        """Raises unless the server answers and is one that we can use. It never waits out a time-out."""
        pool = ThreadPoolExecutor(1)
        try:
            pool.submit(self._greet).result(self._probe_seconds)
        except CLIENT_ERRORS as error:
            if not _is_throttled(error):
                raise MlflowUnavailable(self._why_unreachable(error)) from None
            self._note_throttled()
        finally:
            pool.shutdown(wait=False)
        self._require_not_throttled()

    def call(self, action: str, request: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Makes a request of MLflow's client, and waits out 429s. `action` ends "MLflow could not ..."."""
        pause = 0.25
        while True:
            try:
                if not self._is_checked:
                    self._greet()
                result = request(*args, **kwargs)
            except CLIENT_ERRORS as error:
                if not _is_throttled(error):
                    raise self._as_our_error(action, error) from None
                self._note_throttled()
                self._require_not_throttled()
                time.sleep(pause * random.uniform(0.5, 1.5))
                pause = min(pause * 2, 4)
            else:
                self._throttled = None
                return result

    def version(self) -> Version | None:
        """None if the server does not say, in which case it is asked again next time."""
        return self._version or self.call("state its version", self._ask_version)

    def _clients(self, uri: str) -> tuple[Any, Any]:
        return MlflowClient(uri), TracingClient(uri)

    def _greet(self) -> None:
        self.client.search_experiments(max_results=1)
        if not self._is_checked:
            self._require_supported()
            self._is_checked = True

    def _require_supported(self) -> None:
        if (version := self._ask_version()) and version < OLDEST:
            raise MlflowUnsupported(
                f"MLflow at {self.address} is version {dotted(version)}, and tracejury needs "
                f"{dotted(OLDEST)} or later: upgrade the server."
            )
        try:
            search_one_dataset(self.tracing)
        except CLIENT_ERRORS as error:
            if _is_throttled(error):
                raise
            # It replaces our assessments' ids, and rewrites files while other requests read them.
            if "FileStore" in str(error):
                raise MlflowUnsupported(
                    f"MLflow at {self.address} has a file store, and tracejury needs {dotted(OLDEST)} or "
                    "later with a SQL store: start the server with --backend-store-uri sqlite:///mlflow.db, "
                    "or another database."
                ) from None

    def _ask_version(self) -> Version | None:
        try:
            stated = re.match(r"(\d+)\.(\d+)\.(\d+)", stated_version(self.tracing))
        except CLIENT_ERRORS as error:
            if _is_throttled(error):
                raise
            return None  # a gateway need not pass it on, and only recording depends on it
        self._version = tuple(map(int, stated.groups())) if stated else None
        return self._version

    def _as_our_error(self, action: str, error: Exception) -> MlflowRefused:
        sentence = f"MLflow could not {action}: {_cause(error)}"
        if getattr(error, "error_code", None) in ("RESOURCE_DOES_NOT_EXIST", "NOT_FOUND"):
            return NotInMlflow(sentence)
        self.probe()  # an outage and one broken trace both come as INTERNAL_ERROR; only the server can tell
        return MlflowRefused(sentence)

    def _why_unreachable(self, error: Exception) -> str:
        if "Invalid Host header" in str(error):
            host = urlsplit(self.address).netloc
            return (
                f"MLflow at {self.address} does not answer to that host name: add {host} to the server's "
                "--allowed-hosts, or set MLFLOW_TRACKING_URI to a name or address that it allows."
            )
        return (
            f"MLflow at {self.address} cannot be reached ({_cause(error)}): "
            "check that it runs, and check MLFLOW_TRACKING_URI and its credentials."
        )

    def _note_throttled(self) -> None:
        now = time.monotonic()
        first, latest = self._throttled or (now, now)
        self._throttled = (first if now - latest < _LULL else now, now)

    def _require_not_throttled(self) -> None:
        first, latest = self._throttled or (0, 0)
        if latest - first > self._throttled_seconds and time.monotonic() - latest < _LULL:
            raise MlflowUnavailable(
                f"MLflow at {self.address} has answered HTTP 429, too many requests, for "
                f"{latest - first:.0f} s: see what else uses its rate limit, or lower --fetch-parallel."
            )


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def _is_throttled(error: BaseException) -> bool:
    """The client reports a failed download of spans as missing spans, so the first error counts too."""
    return any(http_status(each) == 429 or "too many 429 error" in str(each) for each in causes(error))


def _cause(error: BaseException) -> str:
    """The client wraps a socket error in three layers of pool and retry detail."""
    text = str(error)
    if match := re.search(r"\[Errno -?\d+\] ([^'\")]+)", text):
        return match[1].strip().lower()
    if isinstance(error, TimeoutError) or "timed out" in text:
        return "no answer in time"
    if match := re.search(r"too many (\d{3}) error|error code (\d{3})", text):
        return f"HTTP {match[1] or match[2]}"
    return re.sub(r"//[^/\s]*@", "//", first_line(error))
