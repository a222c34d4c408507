"""Finds the feedback that no event announces: what apps wrote straight to MLflow, or changed there."""

import time
import uuid
from collections.abc import Collection, Iterable, Iterator
from datetime import date, timedelta
from itertools import islice

import sqlalchemy as sa
import structlog

from tracejury.days import bounds_ms, today
from tracejury.db.queries import experiments
from tracejury.db.tables.feedback import feedback, rated_answers
from tracejury.db.tables.scoring import work as work_table
from tracejury.errors import BadInput, TracejuryError, Unavailable
from tracejury.messaging import work
from tracejury.messaging.events import FeedbackReceived
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury.tracking.store import MlflowRefused
from tracejury.tracking.trace import Experiment, TraceInfo
from tracejury_feedback import assessments
from tracejury_feedback.counting import Reading, settle
from tracejury_feedback.matching import Matcher
from tracejury_feedback.statements import Match

LATE_DAYS = 7
_MIRRORING_SECONDS = 10
_IDS_PER_REQUEST = 100
_TRACES_PER_COMMIT = 20  # few, because the API waits for the same write lock on SQLite

log = structlog.get_logger()


async def catch_up(runtime: Runtime, experiment: Experiment, day: date) -> None:
    """For a command: the feedback on that day and the seven before counts when this returns.

    It needs neither NATS nor the service, and is safe beside it. Raises Unavailable when MLflow is down.
    """
    await in_thread(_match_waiting, runtime, experiment.id)
    await in_thread(scan, runtime, experiment.id, day - timedelta(days=LATE_DAYS), day)
    await in_thread(_mirror_owed, runtime)


def scan_recent(runtime: Runtime) -> None:
    """For the service: every experiment that is configured, fetched or rated."""
    last = today(runtime.settings.zone) + timedelta(days=1)  # an experiment's own zone may be ahead
    first = last - timedelta(days=LATE_DAYS + 3)  # or behind, and the digest that is due is yesterday's
    with runtime.db.read() as connection:
        rated = sa.select(rated_answers.c.experiment_id).where(rated_answers.c.day >= first).distinct()
        places = set(connection.scalars(rated)) - {each.id for each in experiments.known(connection)}
    runtime.store.probe()
    places |= {each.id for each in runtime.experiments.on_server()}
    for name in runtime.settings.named_experiments:
        try:
            places.add(runtime.store.experiment(name).id)
        except BadInput as problem:
            log.warning("Feedback in MLflow cannot be read", cause=str(problem))
    for experiment_id in sorted(places):
        try:
            scan(runtime, experiment_id, first, last)
        except MlflowRefused as refusal:
            log.warning("Feedback in MLflow cannot be read", experiment=experiment_id, cause=str(refusal))


def scan(runtime: Runtime, experiment_id: str, first: date, last: date) -> None:
    settings, read_at = runtime.experiments.settings_of(experiment_id), time.time()
    with runtime.db.read() as connection:
        rated = sa.select(rated_answers.c.trace_id, rated_answers.c.fingerprint).where(
            rated_answers.c.experiment_id == experiment_id, rated_answers.c.day.between(first, last)
        )
        unseen = {row.trace_id: row.fingerprint for row in connection.execute(rated)}
    period = bounds_ms(first, settings.zone)[0], bounds_ms(last, settings.zone)[1]
    ignored = 0

    def changed(infos: Iterable[TraceInfo]) -> Iterator[TraceInfo]:
        nonlocal ignored
        for info in infos:
            ignored += assessments.not_thumbs(info)
            if unseen.pop(info.id, None) != assessments.fingerprint(info, settings.timezone):
                yield info

    listed = runtime.store.infos_between(experiment_id, *period, f"feedback.{assessments.NAME} IS NOT NULL")
    _settle_all(runtime, changed(listed), read_at)
    # A trace whose last assessment was deleted is no longer listed. One that is itself gone keeps its thumbs.
    _settle_all(runtime, changed(_infos(runtime, experiment_id, list(unseen))), read_at)
    if ignored:
        log.warning(
            f"{ignored} {assessments.NAME} in MLflow are not counted, because their value is no thumb: "
            "write true or false.",
            experiment=experiment_id,
        )


def _match_waiting(runtime: Runtime, experiment_id: str) -> None:
    waiting = sa.select(feedback.c.trace_id, feedback.c.conversation_id).filter_by(state=Match.WAITING)
    with runtime.db.read() as connection:
        conversations = {row.conversation_id for row in connection.execute(waiting) if not row.trace_id}
    matcher, day = Matcher(runtime), today(runtime.settings.zone)
    for each in conversations:
        matcher.match_conversation(FeedbackReceived(day=day, conversation_id=each))
    with runtime.db.read() as connection:
        trace_ids = {row.trace_id for row in connection.execute(waiting) if row.trace_id}
    _settle_all(runtime, _infos(runtime, experiment_id, trace_ids), time.time())


def _infos(runtime: Runtime, experiment_id: str, trace_ids: Collection[str]) -> Iterator[TraceInfo]:
    remaining = iter(trace_ids)
    while some := list(islice(remaining, _IDS_PER_REQUEST)):
        yield from runtime.store.infos(experiment_id, some).values()


def _settle_all(runtime: Runtime, infos: Iterator[TraceInfo], read_at: float) -> None:
    day = today(runtime.settings.zone)
    while some := sorted(islice(infos, _TRACES_PER_COMMIT), key=lambda info: info.id):
        readings = [Reading.of(info, read_at, runtime) for info in some]
        with runtime.db.write() as connection:
            unmirrored = [each.info.id for each in readings if settle(connection, each)]
            work.add(connection, [FeedbackReceived(day=day, trace_id=each) for each in unmirrored])


def _mirror_owed(runtime: Runtime) -> None:
    """Does the service's part for a few seconds. What is left stays owed, and counts all the same."""
    deadline, matcher = time.monotonic() + _MIRRORING_SECONDS, Matcher(runtime)
    owed = sa.select(work_table.c.event).join(rated_answers, rated_answers.c.trace_id == work_table.c.key)
    with runtime.db.read() as connection:
        events = connection.scalars(owed.where(work_table.c.topic == FeedbackReceived.topic)).all()
    for event in events:
        if time.monotonic() > deadline:
            return
        with runtime.db.write() as connection:
            job = work.claim(connection, FeedbackReceived.model_validate(event), uuid.uuid4().hex)
        if job is None:
            continue
        try:
            matcher.work_on(job)
        except TracejuryError as problem:
            log.warning("A thumb counts, but is not in MLflow yet", cause=str(problem))
            with runtime.db.write() as connection:
                job.postpone(connection)
            if isinstance(problem, Unavailable):
                return
