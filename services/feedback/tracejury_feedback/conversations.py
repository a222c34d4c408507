"""From a conversation id and a turn number to a trace."""

import re
from dataclasses import replace

import sqlalchemy as sa

from tracejury.db.states import Traffic
from tracejury.db.tables.scoring import traces
from tracejury.formats import Reader
from tracejury.masking.sensitive import TOKEN
from tracejury.service.runtime import Runtime
from tracejury.tracking.layout import TURN_TAG
from tracejury.tracking.trace import GOLDEN_TAG, TraceInfo
from tracejury.turn import Turn
from tracejury_feedback.numbering import Answer, NotFound
from tracejury_feedback.statements import masked

MAX_SEARCHED = 5_000
MAX_READ = 500
_READ_AT_ONCE = 20
_SESSION = "mlflow.trace.session"
_NUMBER = (TURN_TAG, "turn", "turn_number")
# What cannot stand in a filter string: masked values, and all that might be syntax.
_UNSEARCHABLE = re.compile(rf"(?:{TOKEN.pattern}|[^\w:/@.+=#-])+")


def answers_in(runtime: Runtime, conversation_id: str, experiment: str | None) -> list[Answer]:
    """The real traffic of one conversation, whose id is masked. With no experiment, all are searched."""
    store = runtime.store
    places = [store.experiment(experiment).id] if experiment else store.experiment_ids()
    known = set(runtime.experiments.known())
    # Another server may use the same ids and names for other experiments, with other conversations.
    here = set(runtime.experiments.on_server())
    foreign = {label for each in known - here for label in (each.id, each.name)}
    if experiment in foreign - {each.name for each in here}:
        raise NotFound(f"experiment {experiment} was fetched from another MLflow server than {store.address}")
    places = [each for each in places if each not in foreign]
    listed = _search(runtime, conversation_id, places)
    with runtime.db.read() as connection:
        # The scorer also finds ids in places that MLflow cannot search, such as the agent's inputs.
        answers = listed or _scored(connection, conversation_id, places)
    if not answers and listed is None:
        raise NotFound("MLflow cannot be searched for this id; it is matched once its traces are scored")
    if not answers:
        raise NotFound(
            f"no trace in {f'experiment {experiment}' if experiment else 'MLflow'} has this session"
        )
    answers = [each for each in answers if each.experiment_id in {one.id for one in here}] or answers
    if len({each.experiment_id for each in answers}) > 1:
        raise NotFound("several experiments hold this conversation: send `experiment` with the thumb")
    return answers if all(each.number for each in answers) else _read(runtime, answers)


def _read(runtime: Runtime, answers: list[Answer]) -> list[Answer]:
    """Without numbers, only the questions and histories show a turn that was answered twice."""
    if len(answers) > MAX_READ:
        raise NotFound(f"the conversation has over {MAX_READ} traces, and they have no turn numbers")
    experiment_id, turns = str(answers[0].experiment_id), {}
    reader = Reader(runtime.experiments.settings_of(experiment_id))
    for start in range(0, len(answers), _READ_AT_ONCE):
        some = [each.trace_id for each in answers[start : start + _READ_AT_ONCE]]
        for trace_id, trace in runtime.store.traces(experiment_id, some).items():
            if isinstance(turn := reader.read(trace), Turn):
                turns[trace_id] = turn.model_copy(update={"steps": ()})
    return [_with(each, turns.get(each.trace_id)) for each in answers]


def _with(answer: Answer, turn: Turn | None) -> Answer:
    # The reader also finds a number in the spans. One that it only counted from the history is counted anew.
    stated = (
        turn.number if turn and turn.number != sum(each.role == "user" for each in turn.history) + 1 else None
    )
    return replace(answer, number=answer.number or stated, turn=turn)


def _search(runtime: Runtime, conversation_id: str, places: list[str]) -> list[Answer] | None:
    """None when too many traces resemble it. The filter only narrows: ids are compared here."""
    pattern = _UNSEARCHABLE.sub("%", conversation_id)
    condition = f"metadata.`{_SESSION}` {'LIKE' if '%' in pattern else '='} '{pattern}'"
    answers: dict[str, Answer] = {}
    for number, info in enumerate(runtime.store.infos_where(places, condition) if places else ()):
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
