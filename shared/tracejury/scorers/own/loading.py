"""Turns the `own_scorers` setting and installed entry points into scorers."""

import hashlib
import inspect
import re
from collections.abc import Collection
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from tracejury.errors import BadInput
from tracejury.scorers.base import Scorer
from tracejury.scorers.own import mlflow_scorers
from tracejury.scorers.own.importing import import_scorer
from tracejury.scorers.own.isolation import OwnCode, OwnSessionCode
from tracejury.scorers.own.rubric import read_rubric
from tracejury.settings import Settings

ENTRY_POINTS = "tracejury.scorers"

_NAME = re.compile(r"\w[\w-]{0,99}")  # MLflow takes it as the name of an assessment and of a metric


def installed() -> dict[str, str]:
    """Names, and where each is found."""
    return {entry.name: entry.value for entry in entry_points(group=ENTRY_POINTS)}


def own_scorers(settings: Settings, plugins: dict[str, str], taken: Collection[str]) -> list[Scorer]:
    # A plugin that is switched off is not even imported, so that a broken one can be got past.
    scorers = [
        _code(where, settings, name) for name, where in plugins.items() if name not in settings.scorers_off
    ]
    for where in dict.fromkeys(settings.own_scorers):
        is_rubric = where.lower().endswith((".md", ".txt"))
        path = Path(where).expanduser()
        scorers.append(read_rubric(path, settings.language) if is_rubric else _code(where, settings))
    names = {*taken, "user_feedback"}
    for scorer in scorers:
        if not _NAME.fullmatch(scorer.name):
            raise BadInput(
                f"The scorer name {scorer.name!r} may hold only letters, digits, _ and -: rename it."
            )
        if scorer.name in names:
            raise BadInput(f"The scorer name {scorer.name!r} is taken: give yours another.")
        names.add(scorer.name)
    return scorers


def _code(where: str, settings: Settings, name: str | None = None) -> Scorer:
    scorer, module = import_scorer(where)
    sources = [_source(module), _source(inspect.getmodule(inspect.unwrap(scorer)))]
    if not mlflow_scorers.is_one(scorer):
        _require_one_argument(scorer, where)
        name = name or re.split(r"[:.]", where)[-1]
        return OwnCode(name, where, _hash(sources), settings.own_scorer_timeout)
    if getattr(scorer, "session_level", None):
        raise BadInput(
            f"The scorer {where} sets session_level, but tracejury judges whole sessions: unset it."
        )
    # Not MLflow's own source: an upgrade of it must not make every verdict outdated.
    sources = [] if module.__name__.startswith("mlflow.") else sources[:1]
    version = _hash([*sources, mlflow_scorers.configuration(scorer).encode()])
    which = (name or scorer.name, where, version, settings.own_scorer_timeout)
    needs = mlflow_scorers.needs_expectations(scorer)
    if scorer.is_session_level_scorer:  # always masked, since production's turns are kept only so
        return OwnSessionCode(*which, True, needs, language=settings.language)
    return OwnCode(*which, mlflow_scorers.asks_a_model(scorer), needs)


def _require_one_argument(function: Any, where: str) -> None:
    try:
        inspect.signature(function).bind("turn")
    except (TypeError, ValueError):
        raise BadInput(
            f"The scorer {where} must be a function of one argument, the turn, or an MLflow scorer."
        ) from None


def _source(module: Any) -> bytes:
    """The whole file, because a verdict depends on constants and other functions in it too."""
    with suppress(AttributeError, TypeError, OSError):
        return Path(module.__file__).read_bytes().replace(b"\r\n", b"\n")
    return b""


def _hash(parts: list[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()
