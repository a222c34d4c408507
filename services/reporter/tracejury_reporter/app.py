"""The reporter: keeps problems, delivers alerts and digests, copies reviews to MLflow, and serves pages."""

import asyncio
from functools import partial

from tracejury.messaging.events import (
    AlertChanged,
    DayUpdated,
    DigestIssued,
    HumanVerdictGiven,
    VerdictsStored,
)
from tracejury.messaging.work import Job
from tracejury.service.app import Service
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury_reporter.alerts.lookout import look_at_live_experiments
from tracejury_reporter.alerts.sender import AlertSender
from tracejury_reporter.alerts.watch import LOOK_SECONDS
from tracejury_reporter.delivery import schedule
from tracejury_reporter.delivery.sender import Sender
from tracejury_reporter.problems.upkeep import Keeper
from tracejury_reporter.review import mirror
from tracejury_reporter.trends.rollup import Roller
from tracejury_reporter.web.app import pages_app


def reporter_service(runtime: Runtime) -> Service:
    service = Service("reporter", runtime, pages_app(runtime))
    sender, roller, keeper = Sender(runtime, service.bus), Roller(runtime.db), Keeper(runtime)
    alerts = AlertSender(runtime, service.bus)

    @service.listener(VerdictsStored, DayUpdated)
    @service.every(partial(schedule.seconds_to_next_deadline, runtime.settings))
    async def issue_digests() -> None:
        """Publishes DigestIssued for a day that has become complete, or whose deadline has come."""
        roller.note_change()
        await in_thread(schedule.issue_due, runtime)
        await asyncio.sleep(1)  # a busy day's events gather meanwhile

    @service.every(3)
    async def file_failures_and_dislikes_under_problems() -> None:
        await in_thread(keeper.file)

    @service.every(3)
    async def group_reasons_into_problems() -> None:
        await in_thread(keeper.group)

    @service.every(LOOK_SECONDS)
    async def look_for_alerts() -> None:
        """Publishes AlertChanged when live traffic shows trouble, and when that is over."""
        await in_thread(look_at_live_experiments, runtime)

    @service.subscriber("alerter", AlertChanged, slots=1, takes=sender.takes, set_aside=alerts.set_aside)
    async def deliver_alert(job: Job[AlertChanged]) -> None:
        """Publishes the alert itself, and posts it to Slack."""
        await alerts.handle(job)

    # One at a time, since Slack takes only one message a second.
    @service.subscriber("reporter", DigestIssued, slots=1, takes=sender.takes, set_aside=sender.set_aside)
    async def deliver(job: Job[DigestIssued]) -> None:
        """Publishes the digest itself, and posts it to Slack."""
        await sender.handle(job)

    @service.subscriber(
        "review-writer",
        HumanVerdictGiven,
        slots=2,
        takes=partial(mirror.takes, runtime),
        set_aside=mirror.set_aside,
        max_attempts=6,
    )
    async def copy_to_mlflow(job: Job[HumanVerdictGiven]) -> None:
        await in_thread(mirror.mirror, runtime.db, runtime.store, job)

    @service.every(5)
    async def roll_up_days_that_have_come_to_rest() -> None:
        await in_thread(roller.roll_up_rested)

    return service
