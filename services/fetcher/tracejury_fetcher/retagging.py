"""Brings the tags of scored traces up to date: they can be set later, and 0.1.0 kept none."""

from collections.abc import Sequence

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries import tags, turns
from tracejury.db.states import Traffic
from tracejury.db.tables import scoring
from tracejury.db.tables.scoring import traces
from tracejury.erasure import marks
from tracejury.erasure.erasing import stored_subjects
from tracejury.masking import TOKEN, Masker
from tracejury.tags import MODEL, model_of, tags_of
from tracejury.tracking.trace import TraceInfo
from tracejury.turn import Turn

# What has expired or was erased must not come back.
_HAS_TEXT = sa.exists().where(scoring.turns.c.trace_id == traces.c.id)


def retag(db: Database, masker: Masker, infos: Sequence[TraceInfo]) -> None:
    """For a page of a listing. Nothing is downloaded or scored, and an unchanged trace costs no write."""
    by_id, changed = {info.id: info for info in infos}, {}
    with db.read() as connection:
        which = traces.c.id.in_(by_id) & (traces.c.traffic == Traffic.PRODUCTION) & _HAS_TEXT
        stored = tags.load(connection, which)
        for trace_id, known in connection.execute(
            sa.select(traces.c.id, traces.c.tags_known).where(which)
        ).all():
            before = stored[trace_id]
            now = {name: before[name] for name in before.keys() & {MODEL}} | tags_of(by_id[trace_id], masker)
            # The scorer knew from the turn what is personal, so what it masked stays masked.
            now |= {name: before[name] for name in now if TOKEN.search(before.get(name, ""))}
            if (now != before or not known) and (turn := turns.load(connection, trace_id)):
                new = {
                    name: _masked(masker, now[name], turn) for name in now if now[name] != before.get(name)
                }
                changed[trace_id] = ({MODEL: model} if (model := model_of(turn)) else {}) | now | new
    if changed:
        with db.write() as connection:
            for subject in stored_subjects(connection, traces.c.id.in_(changed) & _HAS_TEXT):
                if marks.standing(connection, subject) != marks.Standing.ERASED:
                    tags.save(connection, subject.id, changed[subject.id])


def _masked(masker: Masker, value: str, turn: Turn) -> str:
    """A value is a name if the stored turn has it masked as one, or if it is a well-known kind of name."""
    as_name, as_any_text = (str(masker.value({field: value})[field]) for field in ("customer name", "memo"))
    tokens = TOKEN.findall(as_name)
    return as_name if tokens and set(tokens) <= set(TOKEN.findall(turn.model_dump_json())) else as_any_text
