"""Finds traces whose assessments were written under another `mlflow_scorers`, and has them written again."""

from collections.abc import Sequence

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.tables.scoring import verdicts
from tracejury.erasure import GONE
from tracejury.messaging import work
from tracejury.messaging.events import VerdictsStored
from tracejury.tracking.trace import REVIEW_TAG, TraceInfo
from tracejury.verdict import Status
from tracejury_fetcher.selection import FetchOrder

_HAS_RESULT = (
    verdicts.c.status.in_([Status.PASSED, Status.FAILED])
    | verdicts.c.value.is_not(None)
    | verdicts.c.label.is_not(None)
)
_TO_SHOW = sa.select(*verdicts.c["trace_id", "scorer", "status"]).where(
    verdicts.c.trace_id.in_(sa.bindparam("ids", expanding=True)),
    _HAS_RESULT & ~verdicts.c.withheld & verdicts.c.reason.not_in(GONE),
)


def remirror(db: Database, order: FetchOrder, infos: Sequence[TraceInfo]) -> None:
    """For a page of a listing. Nothing is scored, and a trace that is up to date costs no write."""
    written = {info.id: info for info in infos if REVIEW_TAG in info.tags or info.assessments}
    if not written:
        return
    with db.read() as connection:
        rows = connection.execute(_TO_SHOW, {"ids": list(written)}).all()
    behind = {
        trace_id
        for trace_id, scorer, status in rows
        if _differs(written[trace_id], scorer, order.mirrors(scorer, status))
    }
    if behind:
        with db.write() as connection:
            events = [VerdictsStored(day=order.day, trace_id=each) for each in sorted(behind)]
            work.add(connection, events, order.priority)


def _differs(info: TraceInfo, scorer: str, is_wanted: bool) -> bool:
    """An assessment that somebody overrode stays, wanted or not."""
    ours = [each for each in info.assessments if each.name == scorer and each.is_our_verdict]
    return not ours if is_wanted else any(each.valid for each in ours)
