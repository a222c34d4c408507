"""The feedback service: accepts thumbs over HTTP, matches them to answers, and mirrors them to MLflow."""

import asyncio

import structlog
from prometheus_client import Gauge

from tracejury.messaging.events import FeedbackReceived
from tracejury.messaging.work import Job
from tracejury.service.app import Service
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury.tracking.store import MlflowUnavailable
from tracejury_feedback import unmatched
from tracejury_feedback.api import feedback_app, feedback_token
from tracejury_feedback.catch_up import Scanner
from tracejury_feedback.inbox import Inbox
from tracejury_feedback.matching import OUTAGE_PAUSE, Matcher

UNMATCHED = Gauge("tracejury_feedback_unmatched", "Thumbs whose answer has not been found.", ["state"])

log = structlog.get_logger()


def feedback_service(runtime: Runtime) -> Service:
    """Needs neither MLflow nor NATS to start, or to accept a thumb. Each thumb publishes FeedbackReceived."""
    settings, inbox, matcher = runtime.settings, Inbox(runtime), Matcher(runtime)
    service = Service("feedback", runtime, feedback_app(inbox, feedback_token(settings)))
    if not settings.feedback_token:
        log.info(
            "Apps need the generated token, which `tracejury feedback token` prints",
            file=str(settings.home / "feedback_token"),
        )

    # Handlers share the interpreter with the API. More of them would slow its replies and gain little.
    @service.subscriber("feedback", FeedbackReceived, slots=2, set_aside=matcher.set_aside, max_attempts=6)
    async def match(job: Job[FeedbackReceived]) -> None:
        await inbox.give_way()
        try:
            await in_thread(matcher.work_on, job)
        except MlflowUnavailable as outage:
            log.info("Waiting", cause=str(outage))
            await asyncio.sleep(OUTAGE_PAUSE)

    @service.every(2)
    async def look_for_thumbs_that_another_server_lacked() -> None:
        await in_thread(matcher.search_after_others)

    scan_regularly(service)

    @service.every(15)
    async def count_unmatched_thumbs() -> None:
        for state, count in (await runtime.db.reading(unmatched.counts)).items():
            UNMATCHED.labels(state).set(count)

    return service


def scan_regularly(service: Service) -> None:
    """Has a service count the feedback that apps write straight to MLflow."""
    scanner = Scanner(service.runtime)

    @service.every(service.runtime.settings.feedback_scan_minutes * 60)
    async def read_feedback_from_mlflow() -> None:
        await in_thread(scanner.scan_all)
