"""What is kept of a trace's tags and metadata: masked, short, and with the model that answered."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator

from tracejury.db.tables.base import storable
from tracejury.masking import Masker
from tracejury.tracking.trace import GOLDEN_TAG, REVIEW_TAG, TraceInfo
from tracejury.turn import Turn

MODEL = "model"
MAX_TAGS = 100
MAX_LENGTH = 200
_MARGIN = 2_000  # longer than any value that is masked
_PROMPTS = "mlflow.linkedPrompts"
# The rest of MLflow's own are copies of the text, sizes, locations and people.
_OF_MLFLOW = (
    *("mlflow.traceName", "mlflow.modelId", "mlflow.gateway.endpointId"),
    *("mlflow.source.git.commit", "mlflow.source.git.branch"),
)
# Masking knows none of these by its value. A trace's user and conversation are kept with the trace.
_IDENTIFIES = re.compile(
    r"(?:^|[._ -])(?:(?:end)?user(?:[._ -]?(?:id|name|hash))|(?:session|conversation|thread)[._ -]?id"
    r"|cookies?|ip(?:[._ -]?addr(?:ess)?)?|client\.address|forwarded.for)$|^(?:user|session)$",
    re.IGNORECASE,
)


def tags_of(info: TraceInfo, masker: Masker, turn: Turn | None = None) -> dict[str, str]:
    """A tag goes before metadata of the same name, and both before what is read from the trace."""
    given = {MODEL: model_of(turn) if turn else "", **dict(_prompts(info.tags.get(_PROMPTS, "[]")))}
    for name, value in (*info.metadata.items(), *info.tags.items()):
        if value and is_kept(name):
            given[name] = value
    # Those that every trace has should survive a flood of generated names, which are mostly long.
    names = sorted(given, key=lambda name: (name != MODEL, len(name), name))[:MAX_TAGS]
    whole = {_plain(name): _plain(given[name]) for name in names}
    aware = masker.for_turn(turn)
    # One at a time: read as one record, a `user_tier` would make a person of the `service.name`.
    masked = (pair for name, value in whole.items() for pair in aware.value({name: value}).items())
    return {_short(name): _short(value) for name, value in masked if name and value}


def is_kept(name: str) -> bool:
    return name in _OF_MLFLOW or not (is_reserved(name) or identifies(name))


def is_reserved(name: str) -> bool:
    return name.startswith(("mlflow.", "tracejury.")) or name in (GOLDEN_TAG, REVIEW_TAG)


def identifies(name: str) -> bool:
    """Whether a tag of this name says who asked."""
    return bool(_IDENTIFIES.search(name))


def model_of(turn: Turn) -> str:
    """The one that wrote the answer, not a router before it or a guard after it. Else the last one called."""
    named = [step for step in turn.steps if step.kind in ("generation", "response") and step.name]
    writers = [step for step in named if turn.answer and step.content == turn.answer]
    return (writers or named)[-1].name if named else ""


def _prompts(linked: str) -> Iterator[tuple[str, str]]:
    """The versions that were loaded from MLflow's prompt registry, a tag for each prompt."""
    try:
        versions = sorted({(str(each["name"]), str(each["version"])) for each in json.loads(linked)})
    except (ValueError, TypeError, KeyError, RecursionError):
        return
    for prompt in dict(versions):
        yield f"prompt.{prompt}", ", ".join(version for name, version in versions if name == prompt)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", storable(str(text)[: MAX_LENGTH + _MARGIN])).strip()


def _short(masked: str) -> str:
    """Two prompts that begin alike stay two values."""
    if len(masked) <= MAX_LENGTH:
        return masked
    return f"{masked[: MAX_LENGTH - 10]}… {hashlib.sha256(masked.encode()).hexdigest()[:8]}"
