"""Explains a trace from the record or, if it was never fetched, from MLflow."""

from typing import Any

from tracejury.database import Database
from tracejury.days import day_of
from tracejury.errors import BadInput
from tracejury.record.calibration import adopted_examples
from tracejury.record.states import Reason
from tracejury.settings import Settings
from tracejury_cli.wiring import open_masker, open_store
from tracejury_reporter.explanation import MEANINGS, explain
from tracejury_scorer.golden_turns import call_of
from tracejury_scorer.judge import Judge
from tracejury_scorer.panel import Panel


def explain_trace(settings: Settings, trace_id: str) -> dict[str, Any]:
    masker, db = open_masker(settings), Database.open(settings)
    with db.read() as connection:
        explanation, examples = explain(connection, trace_id), adopted_examples(connection)
        call = call_of(connection, trace_id)
    if explanation is None:
        return _unfetched(settings, trace_id)
    panel = Panel(settings, masker, Judge.open(settings, db), explanation.rules).with_examples(examples)
    grader = call.expectations.get("grader") if call else None
    return explanation.as_json(panel.versions(trace_id, golden=bool(call), grader=grader))


def _unfetched(settings: Settings, trace_id: str) -> dict[str, Any]:
    from tracejury.store.client import NotInMlflow
    from tracejury.store.trace import GOLDEN_TAG

    store = open_store(settings)
    store.probe()
    try:
        head = store.head(trace_id)
    except NotInMlflow:
        raise BadInput(
            f"Neither the database nor MLflow at {store.address} has a trace {trace_id!r}."
        ) from None
    day = day_of(head.started_ms, settings.zone)
    advice = (
        f"No fetch has seen it: `tracejury run --experiment {head.experiment_id} --date {day}` scores it."
    )
    return {
        "trace_id": trace_id,
        "date": day,
        "state": "not_fetched",
        "reason": None,
        "sentence": MEANINGS[Reason.GOLDEN] if GOLDEN_TAG in head.tags else advice,
        "verdicts": {},
    }
