"""Wires a feedback replica."""

import time
from functools import partial

import sqlalchemy as sa
import structlog
from prometheus_client import Gauge

from tracejury.messaging.consumer import Consumer
from tracejury.messaging.events.feedback import FeedbackReceived
from tracejury.messaging.work import Job
from tracejury.service.runtime import Runtime, Service, Timer
from tracejury.threads import in_thread
from tracejury_feedback import unmatched
from tracejury_feedback.access import feedback_token
from tracejury_feedback.api import feedback_app
from tracejury_feedback.catch_up import scan_recent
from tracejury_feedback.inbox import Inbox
from tracejury_feedback.matching import Matcher

UNMATCHED = Gauge("tracejury_feedback_unmatched", "Thumbs whose answer has not been found.", ["state"])
# Handlers share the interpreter with the API. More of them would slow its replies and gain little.
_SLOTS = 2

log = structlog.get_logger()


def feedback_service(runtime: Runtime) -> Service:
    """Needs neither MLflow nor NATS to start, or to accept a thumb."""
    settings, db = runtime.settings, runtime.db
    inbox, matcher = Inbox(runtime), Matcher(runtime)
    app = feedback_app(inbox, feedback_token(settings))
    if not settings.feedback_token:
        log.info(
            "Apps need the generated token, which `tracejury feedback token` prints",
            file=str(settings.home / "feedback_token"),
        )

    async def handle(job: Job[FeedbackReceived]) -> None:
        await inbox.give_way()
        await in_thread(matcher.work_on, job)

    consumer = Consumer(
        "feedback",
        FeedbackReceived,
        handle,
        matcher.set_aside,
        db,
        runtime.bus,
        _SLOTS,
        max_attempts=6,
    )
    interval, scanned_at = settings.feedback_scan_minutes * 60, -float("inf")

    async def scan_when_due() -> None:
        """A scan that meets an outage is made again soon, not a whole interval later."""
        nonlocal scanned_at
        if time.monotonic() - scanned_at >= interval:
            await in_thread(scan_recent, runtime)
            scanned_at = time.monotonic()

    timers = [
        Timer("read feedback from MLflow", min(interval, 30), scan_when_due),
        Timer("count unmatched thumbs", 15, partial(db.reading, _measure_unmatched)),
    ]
    return Service("feedback", [consumer], timers, app)


def _measure_unmatched(connection: sa.Connection) -> None:
    for state, count in unmatched.counts(connection).items():
        UNMATCHED.labels(state).set(count)
