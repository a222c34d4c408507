"""The demo's own folder and settings, which keep it away from the user's servers, judge and Slack."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from importlib.metadata import version
from pathlib import Path

from tracejury.errors import BadInput, Unavailable
from tracejury.settings import FILE, Settings, load_settings
from tracejury_cli.local.private_mlflow import private_mlflow
from tracejury_cli.local.private_nats import cache_folder
from tracejury_cli.output import note
from tracejury_cli.sample.history import DAYS

_THE_USERS = ("TRACEJURY_", "MLFLOW_TRACKING_", "MLFLOW_WORKSPACE", "MLFLOW_EXPERIMENT_", "MLFLOW_RUN_")
_SETTINGS = """\
experiment = "sample-stock-assistant"
timezone = "{user.timezone}"
language = "{user.language}"
sweep_days = {earlier_days}
agent_callable = "tracejury_cli.sample:latest"
agent_trace_wait = 0
"""


@contextmanager
def demo_home(user: Settings, last: date, fill: Callable[[Settings], None]) -> Iterator[Settings]:
    """Moves this process into the demo's home, after having it filled unless it is up to date."""
    home = cache_folder() / "demo"
    config = _SETTINGS.format(user=user, earlier_days=DAYS - 1)
    stamp, finished = f"{version('tracejury')} {last}\n{config}", home / "finished"
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        turn, users = (home.with_name(f"demo-{name}.lock").open("a") for name in ("turn", "users"))
    except OSError as error:
        raise BadInput(
            f"The demo cannot use {home} ({error.strerror}): set XDG_CACHE_HOME to a folder of yours."
        ) from None
    with turn, users:
        if not _is_alone(turn.fileno()):
            note("Waiting for another demo, which is being prepared.")
            fcntl.flock(turn, fcntl.LOCK_EX)
        if is_stale := not finished.exists() or finished.read_text() != stamp:
            if not _is_alone(users.fileno()):
                raise Unavailable("A demo of another day or with other settings is running: stop it first.")
            shutil.rmtree(home)
            home.mkdir(mode=0o700)
            (home / FILE).write_text(config)
        fcntl.flock(users, fcntl.LOCK_SH)
        settings = _enter(home, user)
        if is_stale:
            fill(settings)
            finished.write_text(stamp)
        fcntl.flock(turn, fcntl.LOCK_UN)
        yield settings


@contextmanager
def own_mlflow(settings: Settings) -> Iterator[None]:
    with private_mlflow(settings.home / "mlflow") as url:
        os.environ["MLFLOW_TRACKING_URI"] = url
        yield


def _enter(home: Path, user: Settings) -> Settings:
    for name in list(os.environ):
        if name.upper().startswith(_THE_USERS):
            del os.environ[name]
    os.environ |= {"TRACEJURY_HOME": str(home), "TRACEJURY_LOG_LEVEL": user.log_level or ""}
    os.chdir(home)  # where settings are read from
    return load_settings()


def _is_alone(file: int) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
