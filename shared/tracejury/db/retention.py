"""Expires the text that came from traces and users. Whatever is counted stays.

Text ages from when it was stored, so a day that is scored late can still be read. Text that an owed
event has yet to carry to MLflow or Slack waits for it.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries.calibration import ExampleState
from tracejury.db.states import Reason
from tracejury.db.tables.attempts import agent_calls, result_runs
from tracejury.db.tables.calibration import judge_examples
from tracejury.db.tables.digests import digests
from tracejury.db.tables.feedback import feedback, rated_answers, thumbs
from tracejury.db.tables.judge import judge_replies
from tracejury.db.tables.metrics import crashes
from tracejury.db.tables.scoring import traces, turns, verdict_history, verdicts, work
from tracejury.messaging.events import DigestIssued, FeedbackReceived, TraceQueued, VerdictsStored

# Stands in for a reason, so that the writers can tell text that has expired from none.
EXPIRED = "[expired]"
BATCH = 200
EVERY_SECONDS = 6 * 3600
_QUOTING = ("dislikes", "judge_missed", "judge_doubted", "candidates", "crashes")  # lists in a digest
# Begins the version of another program's assessment that 0.1.0 deleted in MLflow. Ours is the only copy.
_DISPLACED = "mlflow:"

Which = sa.ColumnElement[bool]


@dataclass(frozen=True)
class _Place:
    table: sa.Table
    due: Which
    clear: Callable[[sa.Connection, Which], object]
    batch: int = BATCH


async def expire_text(db: Database, days: int, clock: Callable[[], float] = time.time) -> int:
    """Returns how many rows lost their text. Any number of processes may do this at once."""
    cleared = 0
    for place in _places(clock() - days * 24 * 3600) if days else ():
        keys: Sequence[tuple[Any, ...]] = ()
        # Searching takes no lock, and goes on from the last key so that a table is walked once.
        while keys := await db.reading(_next_due, place, keys[-1] if keys else None):
            cleared += await db.writing(_clear, place, keys)
    return cleared


def _next_due(
    connection: sa.Connection, place: _Place, last: tuple[Any, ...] | None
) -> list[tuple[Any, ...]]:
    key = list(place.table.primary_key)
    query = sa.select(*key).where(place.due, sa.tuple_(*key) > last if last else sa.true())
    return [tuple(row) for row in connection.execute(query.order_by(*key).limit(place.batch))]


def _clear(connection: sa.Connection, place: _Place, keys: Sequence[tuple[Any, ...]]) -> int:
    key = list(place.table.primary_key)
    # A row that is locked, or no longer due, is being scored or settled again.
    still_due = sa.select(*key).where(sa.tuple_(*key).in_(keys), place.due).with_for_update(skip_locked=True)
    locked = [tuple(row) for row in connection.execute(still_due)]
    if locked:
        place.clear(connection, sa.tuple_(*key).in_(locked))
    return len(locked)


def _places(cutoff: float) -> list[_Place]:
    def changing(table: sa.Table, due: Which, **values: object) -> _Place:
        return _Place(table, due, lambda c, which: c.execute(table.update().where(which).values(values)))

    def old_reasons(table: sa.Table) -> _Place:
        old = (table.c.given_at < cutoff) & (table.c.reason != EXPIRED)
        reread = sa.exists().where(
            rated_answers.c.trace_id == table.c.trace_id, rated_answers.c.read_at >= cutoff
        )
        return changing(
            table, old & ~reread & ~_owed(table.c.trace_id, FeedbackReceived.topic), reason=EXPIRED
        )

    old_runs = sa.select(result_runs.c.id).where(result_runs.c.finished_at < cutoff)
    old_calls = agent_calls.c.result_run_id.in_(old_runs) & agent_calls.c.turn.is_not(None)
    # An adopted example is part of a scorer, and one that awaits a decision may become so.
    examples = judge_examples.c
    old_examples = (examples.state == ExampleState.DISCARDED) & (examples.proposed_at < cutoff)
    return [
        _Place(traces, _old_traces(cutoff), _clear_traces),
        _Place(
            judge_replies,
            judge_replies.c.created_at < cutoff,
            lambda connection, which: connection.execute(judge_replies.delete().where(which)),
        ),
        old_reasons(feedback),
        old_reasons(thumbs),
        changing(agent_calls, old_calls, turn=None),
        changing(judge_examples, old_examples & examples.evidence.is_not(None), evidence=None),
        _Place(digests, _old_digests(cutoff), _clear_digests, batch=5),
    ]


def _owed(key: sa.ColumnElement[Any], *topics: str) -> Which:
    return sa.exists().where(work.c.topic.in_(topics), work.c.key == key)


# Why the judge was away quotes no trace, and the accounting of a day reports it.
_QUOTING_DETAIL = traces.c.detail.is_not(None) & traces.c.reason.not_in(
    [Reason.JUDGE_UNAVAILABLE, Reason.BUDGET_SPENT]
)


def _old_traces(cutoff: float) -> Which:
    # Verdicts are stored only together with their turn, so the turn tells whether any text is left.
    has_text = sa.exists().where(turns.c.trace_id == traces.c.id) | _QUOTING_DETAIL
    scored_since = sa.exists().where(verdicts.c.trace_id == traces.c.id, verdicts.c.scored_at >= cutoff)
    awaits_grading = sa.exists().where(
        agent_calls.c.scored_trace_id == traces.c.id,
        agent_calls.c.result_run_id == result_runs.c.id,
        result_runs.c.finished_at.is_(None),
    )
    return sa.and_(
        traces.c.day <= datetime.fromtimestamp(cutoff, UTC).date(),
        traces.c.first_seen_at < cutoff,
        has_text,
        ~scored_since,
        ~awaits_grading,
        ~_owed(traces.c.id, TraceQueued.topic, VerdictsStored.topic),
    )


def _clear_traces(connection: sa.Connection, which: Which) -> None:
    ids = connection.scalars(sa.select(traces.c.id).where(which)).all()
    connection.execute(turns.delete().where(turns.c.trace_id.in_(ids)))
    connection.execute(traces.update().where(which, _QUOTING_DETAIL).values(detail=None))
    connection.execute(crashes.update().where(crashes.c.trace_id.in_(ids)).values(message=None))
    for table, more in ((verdicts, {"details": None}), (verdict_history, {})):
        reason = sa.case((table.c.reason == "", ""), else_=EXPIRED)
        ours = table.c.trace_id.in_(ids) & ~table.c.version.startswith(_DISPLACED)
        connection.execute(table.update().where(ours).values(reason=reason, **more))


def _old_digests(cutoff: float) -> Which:
    # As text, because PostgreSQL's JSON operators fail on a document with \u0000 anywhere in it.
    cleared = sa.cast(digests.c.content, sa.Text).startswith('{"expired"')
    key = digests.c.experiment_id + "/" + sa.cast(digests.c.day, sa.Text)
    return (digests.c.issued_at < cutoff) & ~cleared & ~_owed(key, DigestIssued.topic)


def _clear_digests(connection: sa.Connection, which: Which) -> None:
    for row in connection.execute(digests.select().where(which)).all():
        content = {"expired": True, **row.content}
        for answer in (each for name in _QUOTING for each in content.get(name, ())):
            answer.update({name: EXPIRED for name in ("question", "reason", "message") if answer.get(name)})
            answer["failed"] = dict.fromkeys(answer["failed"], EXPIRED)
        this = digests.update().filter_by(experiment_id=row.experiment_id, day=row.day, final=row.final)
        connection.execute(this.values(content=content))
