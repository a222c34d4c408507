"""Why a trace's conversation has, or lacks, its verdicts."""

import time
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from tracejury.db.queries import conversations, verdicts
from tracejury.db.queries.conversations import Stored
from tracejury.db.states import Traffic
from tracejury.db.tables.scoring import traces, work
from tracejury.scorers.selection import Selection
from tracejury.verdict import Score, Status


def conversation_status(
    connection: sa.Connection, selection: Selection, trace: sa.Row[Any]
) -> tuple[dict[str, Any] | None, list[Score]]:
    """Its state and its verdicts, whichever turn they are on. No state where there is nothing to say."""
    if trace.traffic == Traffic.GOLDEN or not trace.reader_version:
        return None, []
    found = conversations.holding(connection, trace.id) if trace.conversation_id else None
    if found is None:
        why = "It was skipped." if trace.conversation_id else "The trace has no conversation (session) id."
        told = {"id": None, "state": "none", "sentence": f"{why} It is judged as part of no conversation."}
        return told if selection.conversation_names else None, []
    holders = verdicts.stamps(connection, traces.c.id.in_(found.ids), of_conversations=True)
    scores = [each for one in holders for each in verdicts.current(connection, one) if each.conversation]
    if not (scores or selection.conversation_names):
        return None, []
    wanted = selection.conversation_versions(trace.conversation_id)
    state, sentence = _state(connection, selection, found, scores, [*wanted])
    return {
        "id": trace.conversation_id,
        "turns": len(found.rows),
        "state": state,
        "sentence": sentence,
        "judged_on": next(iter(holders), None),
        "went_on": any(each.conversation != found.hash for each in scores),
        "not_sampled": [name for name in selection.conversation_names if name not in wanted],
    }, scores


def _state(
    connection: sa.Connection, selection: Selection, found: Stored, scores: list[Score], wanted: list[str]
) -> tuple[str, str]:
    its_own = sa.select(traces.c.id).where(conversations.related(traces.c.id == found.last.id))
    owed = connection.execute(work.select().where(conversations.ITS_WORK, work.c.key.in_(its_own))).first()
    if owed and owed.error:
        return "pending", f"It will be tried again, as by `tracejury retry`. Last error: {owed.error}"
    if owed and owed.due_at > time.time():
        at = datetime.fromtimestamp(owed.due_at, selection.settings.zone)
        return "waiting", f"It is judged if it stays quiet until {at:%Y-%m-%d %H:%M:%S %Z}."
    if owed:
        return "pending", "It has gone quiet: `tracejury serve scorer` or `tracejury run` will judge it."
    if any(each.verdict.status == Status.ERRORED for each in scores):
        return "failed", "A scorer kept giving no verdict; `tracejury retry` asks again."
    if conversations.crowded(connection, traces.c.id == found.last.id):
        many = f"Over {conversations.MOST_TRACES:,} traces have this id, so it is judged no further"
        return "not_judged", f"{many}: give each conversation an id of its own."
    current = {each.scorer for each in scores if each.conversation == found.hash}
    if lacking := [name for name in wanted if name not in current]:
        advice = f"`tracejury run --date {found.last.day}` adds it, unless the last turn was erased."
        return "not_judged", f"It lacks a current verdict of {', '.join(lacking)}: {advice}"
    if not scores:
        return "not_sampled", "sample_rates leaves this conversation out."
    return "judged", f"Its verdicts count once, on its last turn: {found.last.id}, of {found.last.day}."
