"""The masker for a thumb's reason. It knows the turn, since people quote the answer that they dislike."""

from tracejury.db.tables.feedback import feedback
from tracejury.formats import NoTurn, Reader
from tracejury.masking import Masker, known_in
from tracejury.service.runtime import Runtime
from tracejury.tracking.store import MlflowRefused
from tracejury.tracking.trace import TraceInfo
from tracejury_feedback.assessments import NAME


def masker_for(info: TraceInfo, runtime: Runtime) -> Masker:
    """The masker of the trace's turn. The trace is downloaded only if somebody gave a reason."""
    settings = runtime.experiments.settings_of(info.experiment_id or "")
    if (info.size_bytes or 0) > settings.max_trace_mb * 1e6 or not _has_reason(info, runtime):
        return runtime.masker
    try:
        read = Reader(settings).read(runtime.store.trace(info.id))
    except MlflowRefused:  # the thumb counts all the same
        return runtime.masker
    turn = read.partial if isinstance(read, NoTurn) else read
    if turn:
        known_in(turn)  # now, and not while the database is locked
    return runtime.masker.for_turn(turn)


def _has_reason(info: TraceInfo, runtime: Runtime) -> bool:
    if any(each.name == NAME and each.rationale for each in info.assessments):
        return True
    given = feedback.select().where(feedback.c.trace_id == info.id, feedback.c.reason.is_not(None))
    with runtime.db.read() as connection:
        return connection.execute(given.limit(1)).first() is not None
