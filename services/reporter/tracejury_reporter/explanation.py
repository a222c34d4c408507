"""Why one trace has, or lacks, each verdict."""

from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from tracejury.days import day_of
from tracejury.db.database import Database
from tracejury.db.queries import crashes, experiments, turns, verdicts
from tracejury.db.queries.accounting import waiting_for_a_scorer
from tracejury.db.queries.calibration import examples_for_trace
from tracejury.db.queries.conversations import ITS_WORK
from tracejury.db.states import Reason, State
from tracejury.db.tables.attempts import agent_calls
from tracejury.db.tables.scoring import runs, traces, verdict_history, work
from tracejury.db.versions import canonical
from tracejury.errors import BadInput
from tracejury.scorers.selection import Selection, select_scorers
from tracejury.settings import Settings
from tracejury.tracking.store import NotInMlflow, open_store
from tracejury.tracking.trace import GOLDEN_TAG
from tracejury.verdict import Score
from tracejury_reporter.conversation_status import conversation_status

MEANINGS: dict[str | None, str] = {
    Reason.GOLDEN: "It is golden traffic (tag agent.eval), which never counts as production.",
    Reason.ALREADY_REVIEWED: "It had the tag agent.review before it was fetched; `run --force` scores it.",
    Reason.FORGOTTEN: "It was erased with `tracejury forget`, and is never read again.",
    Reason.OVER_LIMIT: "It was past --limit; run its day again without one.",
    Reason.IN_PROGRESS: "MLflow showed it as still running; a later fetch scores it.",
    Reason.JUDGE_UNAVAILABLE: "The judge was unavailable; the next run asks for the missing verdicts only.",
    Reason.BUDGET_SPENT: "The judge's budget for the day was not enough; it is scored once there is more.",
    Reason.VERDICT_ERRORED: "A scorer gave no verdict; `tracejury retry` asks again.",
    Reason.TOO_LARGE: "Raise max_trace_mb and run `tracejury retry`.",
    Reason.UNREADABLE: "It kept failing and was set aside; `tracejury retry` tries again.",
    Reason.NOT_WRITTEN: "Its verdicts are stored, but MLflow refused them; `tracejury retry` writes them.",
}
_QUEUED = "It is queued: `tracejury serve scorer` or `tracejury run` will take it."


def explain_trace(settings: Settings, trace_id: str) -> dict[str, Any]:
    """From the record or, if the trace was never fetched, from MLflow."""
    with Database.open(settings).read() as connection:
        recorded = explain(connection, settings, trace_id)
    return recorded or _unfetched(settings, trace_id)


def explain(connection: sa.Connection, settings: Settings, trace_id: str) -> dict[str, Any] | None:
    stored = sa.select(traces, runs.c.rules).outerjoin(runs).where(traces.c.id == trace_id)
    if (row := connection.execute(stored).first()) is None:
        return None
    experiment = next(each for each in experiments.known(connection) if each.id == row.experiment_id)
    turn = turns.load(connection, trace_id)
    state, sentence = row.state, " ".join(filter(None, [row.detail, MEANINGS.get(row.reason)]))
    if state == State.QUEUED:
        unserved = waiting_for_a_scorer(connection, traces.c.id == trace_id)
        state, sentence = State.PENDING, next((why for _, why in unserved), _QUEUED)
    history = sa.select(sa.func.count()).where(verdict_history.c.trace_id == trace_id)
    owed = sa.select(work.c.topic, work.c.error).where(work.c.key == trace_id, ~ITS_WORK)
    selection = select_scorers(settings.for_experiment(experiment.name), row.rules)
    selection = selection.with_examples(examples_for_trace(connection, trace_id))
    wanted = _wanted_versions(connection, selection, trace_id)
    have = {each.scorer: each for each in verdicts.current(connection, trace_id) if not each.conversation}
    conversation, ruled = conversation_status(connection, selection, row)
    if conversation:
        due = selection.conversation_versions(row.conversation_id or "")
        conversation["verdicts"] = {each.scorer: _verdict(each, due.get(each.scorer)) for each in ruled}
    crash = next((each.crash for each in crashes.listed(connection, traces.c.id == trace_id)), None)
    return {
        "trace_id": trace_id,
        "experiment": experiment.name,
        "state": state,
        "reason": row.reason,
        "sentence": sentence,
        "run_id": row.run_id,
        "link": experiment.trace_link(trace_id),
        "question": turn.question if turn else None,
        "answer": turn.answer if turn else None,
        "replaced": connection.scalar(history),
        "waiting": dict(connection.execute(owed).all()),  # work still owed, by topic, with its last error
        "date": row.day,
        "verdicts": {name: _verdict(score, wanted.get(name)) for name, score in have.items()}
        | (conversation["verdicts"] if conversation and conversation.get("judged_on") == trace_id else {}),
        "conversation": conversation,
        "missing": [name for name in wanted if name not in have and not (crash and have)],
        "crash": crash and asdict(crash),
    }


def _wanted_versions(connection: sa.Connection, selection: Selection, trace_id: str) -> dict[str, str | None]:
    """Of each scorer that this process's settings call for."""
    asked = sa.select(agent_calls.c.expectations).where(agent_calls.c.scored_trace_id == trace_id)
    call = connection.execute(asked).first()
    grader = call.expectations.get("grader") if call else None
    return selection.versions(trace_id, golden=bool(call), grader=grader)


def _verdict(score: Score, wanted: str | None) -> dict[str, Any]:
    return {
        "status": score.verdict.status,
        "value": score.verdict.value,
        **({"label": score.verdict.label} if score.verdict.label else {}),
        "reason": score.verdict.reason or ("the trace does not say" if score.verdict.absent else ""),
        "version": score.version,
        "outdated": wanted not in (None, canonical(score.version)),
        "judge_model": score.judge_model,
    }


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
