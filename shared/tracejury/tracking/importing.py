"""A transcript file into MLflow, a trace per turn."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tracejury.errors import BadInput
from tracejury.formats.transcripts import PROMPT_FIELD, Gaps, read_transcripts
from tracejury.tags import MAX_TAGS, is_reserved
from tracejury.tracking.recording import Recording, record_turns, trace_id_for
from tracejury.tracking.store import TraceStore
from tracejury.tracking.trace import IMPORTED_TAG
from tracejury.turn import Turn

MAX_FILE_MB = 2000
MAX_FILE_TURNS = 500_000
# The same for every file, so that the new turns of one that has grown come after the old. The most turns
# take 14 hours, which fits any day.
SPACING_MS = 100
_BATCH_TURNS, _BATCH_CHARACTERS = 50, 2_000_000
_TAG_NAME, _TAG_VALUE = 250, 4_096  # MLflow's limits


@dataclass(frozen=True)
class Contents:
    transcripts: int
    turns: int
    unanswered: int  # transcripts without a single turn


def inspect(path: Path, gaps: Gaps) -> Contents:
    """Reads the whole file, so that a fault in its last line is found before anything is written."""
    if path.exists() and not path.is_file():
        raise BadInput(f"{path} is a folder or a pipe: name one saved file, because it is read twice.")
    if path.exists() and (size := path.stat().st_size / 2**20) > MAX_FILE_MB:
        raise BadInput(f"{path} has {size:,.0f} MB and the limit is {MAX_FILE_MB:,} MB: split it.")
    transcripts = turns = 0
    for transcript in read_transcripts(path, gaps):
        transcripts += 1
        turns += len(transcript.turns)
        if turns > MAX_FILE_TURNS:
            raise BadInput(f"{path} has more than the limit of {MAX_FILE_TURNS:,} turns: split it.")
    if not turns:
        raise BadInput(f"{path} has nothing to import: no user message in it is followed by an answer.")
    return Contents(transcripts, turns, gaps.unanswered)


def import_turns(
    store: TraceStore, experiment_id: str, path: Path, day_start_ms: int, progress: Callable[[int], object]
) -> int:
    """Records each turn, and returns how many were new. `progress` is told how many are done."""
    added = done = 0
    for batch in _batches(path, experiment_id, day_start_ms):
        added += len(record_turns(store, experiment_id, batch))
        progress(done := done + len(batch))
    return added


def _batches(path: Path, experiment_id: str, day_start_ms: int) -> Iterator[list[Recording]]:
    batch: list[Recording] = []
    characters = 0
    turns = ((turn, transcript.tags) for transcript in read_transcripts(path) for turn in transcript.turns)
    for position, (turn, tags) in enumerate(turns):
        content = _content(turn)
        trace_id = trace_id_for("import", experiment_id, hashlib.sha256(content.encode()).hexdigest())
        started_ms = day_start_ms + position * SPACING_MS
        batch.append(Recording(trace_id, turn, started_ms, {**_fitting(tags), IMPORTED_TAG: "true"}))
        characters += len(content)
        if len(batch) == _BATCH_TURNS or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _fitting(tags: dict[str, str]) -> dict[str, str]:
    """Those that MLflow can hold, and that would not make it or tracejury take the trace for another kind."""
    names = [
        name for name in tags if 0 < len(name) <= _TAG_NAME and name.isprintable() and not is_reserved(name)
    ]
    return {name: tags[name][:_TAG_VALUE] for name in names[:MAX_TAGS]}


def _content(turn: Turn) -> str:
    """What makes a turn the same turn. Ids alone do not: many exporters number every file from 1."""
    # Stored turns have ids that were made without a prompt from beside the messages.
    history = [(each.role, each.content) for each in turn.history if each.name != PROMPT_FIELD]
    steps = [(step.kind, step.name, step.content) for step in turn.steps]
    return json.dumps(
        [turn.conversation_id, history, turn.question, steps], ensure_ascii=False, sort_keys=True
    )
