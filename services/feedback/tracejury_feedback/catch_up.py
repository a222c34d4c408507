"""Finds the feedback that no event announces: what apps wrote straight to MLflow, or changed there."""

import time
import uuid
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import islice

import sqlalchemy as sa
import structlog

from tracejury.days import LATE_DAYS, bounds_ms, today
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
from tracejury_feedback.counting import Reading, scales_shown, settle
from tracejury_feedback.matching import Matcher
from tracejury_feedback.statements import Match
from tracejury_feedback.values import Scale, on_scale

_RECENT_DAYS = 7
_MIRRORING_SECONDS = 10
_IDS_PER_REQUEST = 100
_TRACES_PER_COMMIT = 20  # few, because the API waits for the same write lock on SQLite

log = structlog.get_logger()


async def catch_up(runtime: Runtime, experiment: Experiment, day: date) -> None:
    """For a command: all feedback that the digest of that day can report counts when this returns.

    It needs neither NATS nor the service, and is safe beside it. Raises Unavailable when MLflow is down.
    """
    await in_thread(Matcher(runtime).search_after_others)
    await in_thread(_match_waiting, runtime, experiment.id)
    await in_thread(scan, runtime, experiment.id, day - timedelta(days=LATE_DAYS), day)
    await in_thread(_mirror_owed, runtime)


class Scanner:
    """For a service: scans every experiment that is configured, fetched or rated."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._next_whole = runtime, 0.0

    def scan_all(self) -> None:
        """The last days each time, and the older ones as often as takes a twentieth of the time."""
        runtime, began = self._runtime, time.monotonic()
        whole = began >= self._next_whole
        last = today(runtime.settings.zone) + timedelta(days=1)  # an experiment's own zone may be ahead
        # Or behind, and the digest that is due is yesterday's.
        first = last - timedelta(days=(LATE_DAYS if whole else _RECENT_DAYS) + 3)
        for experiment_id, ours in self._places(first).items():
            try:
                scan(runtime, experiment_id, first, last, ours)
            except MlflowRefused as refusal:
                log.warning("Feedback in MLflow cannot be read", experiment=experiment_id, cause=str(refusal))
        if whole:
            self._next_whole = began + 20 * (time.monotonic() - began)

    def _places(self, first: date) -> dict[str, bool]:
        """Each experiment's id, and whether these settings speak for it."""
        runtime = self._runtime
        known = {each.id for each in runtime.experiments.known()}
        with runtime.db.read() as connection:
            rated = sa.select(rated_answers.c.experiment_id).where(rated_answers.c.day >= first).distinct()
            places = set(connection.scalars(rated))
        runtime.store.probe()
        for name in runtime.settings.named_experiments:
            try:
                places.add(runtime.store.experiment(name).id)
            except BadInput as problem:
                log.warning("Feedback in MLflow cannot be read", cause=str(problem))
        places = (places - known) | {each.id for each in runtime.experiments.on_server()}
        others = known - runtime.experiments.ours()
        return {each: each not in others for each in sorted(places)}


def scan(runtime: Runtime, experiment_id: str, first: date, last: date, ours: bool = True) -> None:
    """What another project's numbers mean is for its own settings to say, so those are left to it."""
    settings, read_at = runtime.experiments.settings_of(experiment_id), time.time()
    with runtime.db.read() as connection:
        rated = sa.select(rated_answers.c.trace_id, rated_answers.c.fingerprint).where(
            rated_answers.c.experiment_id == experiment_id, rated_answers.c.day.between(first, last)
        )
        unseen = {row.trace_id: row.fingerprint for row in connection.execute(rated)}
    period = bounds_ms(first, settings.zone)[0], bounds_ms(last, settings.zone)[1]
    numeric: list[TraceInfo] = []  # these wait until all numbers have been seen
    stored, ignored = dict(unseen), 0

    def without_numbers(infos: Iterable[TraceInfo]) -> Iterator[TraceInfo]:
        nonlocal ignored
        for info in infos:
            ignored += assessments.not_understood(info)
            unseen.pop(info.id, None)
            if assessments.numbers(info):
                said = tuple(each for each in info.assessments if each.name == assessments.NAME)
                numeric.append(replace(info, metadata={}, assessments=said))
            else:
                yield info

    def settle_changed(infos: Iterable[TraceInfo], scale: Scale) -> None:
        zone = settings.timezone
        changed = (
            each for each in infos if stored.get(each.id) != assessments.fingerprint(each, zone, scale)
        )
        _settle_all(runtime, changed, read_at, scale)

    listed = runtime.store.infos_between(experiment_id, *period, f"feedback.{assessments.NAME} IS NOT NULL")
    settle_changed(without_numbers(listed), Scale())
    # A trace whose last assessment was deleted is no longer listed. One that is itself gone keeps its thumbs.
    settle_changed(without_numbers(_infos(runtime, experiment_id, list(unseen))), Scale())
    if numeric and ours:
        shown = {on_scale(assessments.numbers(info)) for info in numeric}
        others = scales_shown(runtime.db, experiment_id, {info.id for info in numeric})
        settle_changed(numeric, Scale.of(settings, shown | others))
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


def _settle_all(
    runtime: Runtime, infos: Iterator[TraceInfo], read_at: float, scale: Scale | None = None
) -> None:
    day = today(runtime.settings.zone)
    while some := sorted(islice(infos, _TRACES_PER_COMMIT), key=lambda info: info.id):
        readings = [Reading.of(info, read_at, runtime, scale) for info in some]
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
