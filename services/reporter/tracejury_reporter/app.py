"""Wires the reporter."""

from functools import partial

from tracejury.messaging.consumer import Consumer
from tracejury.messaging.events.digests import DigestIssued
from tracejury.messaging.events.reviews import HumanVerdictGiven
from tracejury.messaging.work import Job
from tracejury.service.runtime import Runtime, Service, Timer
from tracejury.threads import in_thread
from tracejury_reporter.delivery.schedule import issue_due
from tracejury_reporter.delivery.sender import Sender
from tracejury_reporter.review.mirror import mirror, set_aside
from tracejury_reporter.trends.rollup import Roller
from tracejury_reporter.web.app import pages_app


def reporter_service(runtime: Runtime) -> Service:
    sender = Sender(runtime)
    # One at a time, since Slack takes only one message a second.
    delivering = Consumer(
        "reporter", DigestIssued, sender.handle, sender.set_aside, runtime.db, runtime.bus, slots=1
    )

    async def copying(job: Job[HumanVerdictGiven]) -> None:
        await in_thread(mirror, runtime.db, runtime.store, job)

    mirroring = Consumer(
        "review-writer",
        HumanVerdictGiven,
        copying,
        set_aside,
        runtime.db,
        runtime.bus,
        slots=2,
        max_attempts=6,
    )
    issuing = Timer("issue digests", 3, partial(in_thread, issue_due, runtime))
    rolling = Timer("roll up days", 5, partial(in_thread, Roller(runtime.db).roll_up_rested))
    return Service("reporter", [delivering, mirroring], [issuing, rolling], pages_app(runtime))
