"""Explains a trace from the record or, if it was never fetched, from MLflow."""

from typing import Any

import sqlalchemy as sa

from tracejury.days import day_of
from tracejury.db.database import Database
from tracejury.db.queries.calibration import examples_for_trace
from tracejury.db.states import Reason
from tracejury.db.tables.attempts import agent_calls
from tracejury.errors import BadInput
from tracejury.scorers.selection import select_scorers
from tracejury.settings import Settings
from tracejury.tracking.store import NotInMlflow, open_store
from tracejury.tracking.trace import GOLDEN_TAG
from tracejury_reporter.explanation import MEANINGS, explain


def explain_trace(settings: Settings, trace_id: str) -> dict[str, Any]:
    db = Database.open(settings)
    with db.read() as connection:
        explanation, examples = explain(connection, trace_id), examples_for_trace(connection, trace_id)
        asked = sa.select(agent_calls.c.expectations).where(agent_calls.c.scored_trace_id == trace_id)
        call = connection.execute(asked).first()
    if explanation is None:
        return _unfetched(settings, trace_id)
    selection = select_scorers(
        settings.for_experiment(explanation.experiment), explanation.rules
    ).with_examples(examples)
    grader = call.expectations.get("grader") if call else None
    return explanation.as_json(selection.versions(trace_id, golden=bool(call), grader=grader))


def _unfetched(settings: Settings, trace_id: str) -> dict[str, Any]:
    store = open_store(settings)
    store.probe()
    try:
        info = store.info(trace_id)
    except NotInMlflow:
        raise BadInput(
            f"Neither the database nor MLflow at {store.address} has a trace {trace_id!r}."
        ) from None
    day = day_of(info.started_ms, settings.zone)
    advice = (
        f"No fetch has seen it: `tracejury run --experiment {info.experiment_id} --date {day}` scores it."
    )
    return {
        "trace_id": trace_id,
        "date": day,
        "state": "not_fetched",
        "reason": None,
        "sentence": MEANINGS[Reason.GOLDEN] if GOLDEN_TAG in info.tags else advice,
        "verdicts": {},
    }
