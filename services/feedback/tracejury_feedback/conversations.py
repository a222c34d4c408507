"""From a conversation id and a turn number to a trace."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from tracejury.db.queries import experiments
from tracejury.db.states import Traffic
from tracejury.db.tables.scoring import traces
from tracejury.errors import TracejuryError
from tracejury.masking.sensitive import TOKEN
from tracejury.service.runtime import Runtime
from tracejury.tracking.layout import TURN_TAG
from tracejury.tracking.trace import GOLDEN_TAG, TraceInfo
from tracejury_feedback.statements import masked

MAX_SEARCHED = 5_000
_SESSION = "mlflow.trace.session"
_NUMBER = (TURN_TAG, "turn", "turn_number")
# What cannot stand in a filter string: masked values, and all that might be syntax.
_UNSEARCHABLE = re.compile(rf"(?:{TOKEN.pattern}|[^\w:/@.+=#-])+")


class NotFound(TracejuryError):
    """The message is the cause that `feedback unmatched` shows."""


@dataclass(frozen=True)
class Answer:
    trace_id: str
    experiment_id: str | None
    started_ms: int
    number: int | None  # if the trace states it
    failed: bool = False


def pick(answers: Sequence[Answer], turn: int, given_at: float) -> str:
    """The trace that states the number, or else the one at that place."""
    if stating := [each for each in answers if each.number == turn]:
        # A turn may have been retried or regenerated. The user saw the last answer before the thumb.
        return max(
            stating,
            key=lambda each: (not each.failed, each.started_ms <= given_at * 1000, each.started_ms),
        ).trace_id
    ordered = sorted(answers, key=lambda each: (each.started_ms, each.trace_id))
    order_holds = all(each.number in (None, place) for place, each in enumerate(ordered, 1))
    if order_holds and turn <= len(ordered):
        return ordered[turn - 1].trace_id
    raise NotFound(f"none of the conversation's traces is turn {turn}; it has {len(ordered)}")


def answers_in(runtime: Runtime, conversation_id: str, experiment: str | None) -> list[Answer]:
    """The real traffic of one conversation, whose id is masked. With no experiment, all are searched."""
    store = runtime.store
    places = [store.experiment(experiment).id] if experiment else store.experiment_ids()
    listed = _search(runtime, conversation_id, places)
    with runtime.db.read() as connection:
        # The scorer also finds ids in places that MLflow cannot search, such as the agent's inputs.
        answers = listed or _scored(connection, conversation_id, places)
        known = {each.id for each in experiments.known(connection)}
    if not answers and listed is None:
        raise NotFound("MLflow cannot be searched for this id; it is matched once its traces are scored")
    if not answers:
        raise NotFound(
            f"no trace in {f'experiment {experiment}' if experiment else 'MLflow'} has this session"
        )
    answers = [each for each in answers if each.experiment_id in known] or answers
    if len({each.experiment_id for each in answers}) > 1:
        raise NotFound("several experiments hold this conversation: send `experiment` with the thumb")
    return answers


def _search(runtime: Runtime, conversation_id: str, places: list[str]) -> list[Answer] | None:
    """None when too many traces resemble it. The filter only narrows: ids are compared here."""
    pattern = _UNSEARCHABLE.sub("%", conversation_id)
    condition = f"metadata.`{_SESSION}` {'LIKE' if '%' in pattern else '='} '{pattern}'"
    answers: dict[str, Answer] = {}
    for number, info in enumerate(runtime.store.infos_where(places, condition)):
        if number == MAX_SEARCHED:
            return None
        if masked(runtime.masker, info.metadata[_SESSION]) == conversation_id and GOLDEN_TAG not in info.tags:
            failed = info.state == "ERROR"
            answers[info.id] = Answer(info.id, info.experiment_id, info.started_ms, _stated(info), failed)
    return list(answers.values())


def _scored(connection: sa.Connection, conversation_id: str, places: list[str]) -> list[Answer]:
    rows = connection.execute(
        sa.select(traces.c.id, traces.c.experiment_id, traces.c.started_ms, traces.c.turn_number).where(
            traces.c.conversation_id == conversation_id, traces.c.traffic == Traffic.PRODUCTION
        )
    )
    return [Answer(*row) for row in rows if row.experiment_id in places]


def _stated(info: TraceInfo) -> int | None:
    values = (place.get(name, "") for place in (info.metadata, info.tags) for name in _NUMBER)
    return next((int(each) for each in values if re.fullmatch(r"[1-9][0-9]{0,5}", each)), None)
