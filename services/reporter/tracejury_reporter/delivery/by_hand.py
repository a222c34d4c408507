"""`report --send`: this process takes the lease that a replica would, and so needs none to be running."""

import asyncio
import time
import uuid
from dataclasses import dataclass
from datetime import date
from functools import partial

import sqlalchemy as sa

from tracejury.messaging import work
from tracejury.messaging.events import DigestIssued
from tracejury.messaging.work import Job
from tracejury.service.runtime import Runtime
from tracejury.service.timers import Timer
from tracejury.threads import in_thread
from tracejury_reporter.delivery import editions
from tracejury_reporter.delivery.editions import Again, Edition, Slack
from tracejury_reporter.delivery.sender import Sender
from tracejury_reporter.digest.scope import Scope

PATIENCE_SECONDS = 20  # longer than a dead process's lease


@dataclass(frozen=True)
class Sent:
    edition: Edition
    before: bool  # it had been posted already, and was not posted now
    earlier: list[Edition]  # of other days, which an outage had held up


async def send(
    runtime: Runtime, scope: Scope, day: date, resend: bool = False, patience: float = PATIENCE_SECONDS
) -> Sent:
    db, experiment_id = runtime.db, scope.experiment.id
    await in_thread(editions.issue, db, scope, day, Again.ALWAYS if resend else Again.IF_UNPOSTED)
    owed = await db.reading(editions.days_owed_to_slack, experiment_id)
    deadline = time.monotonic() + patience
    delivered = {
        each: await _deliver(runtime, DigestIssued(day=each, experiment_id=experiment_id), deadline)
        for each in sorted({*owed, day})
    }
    edition = delivered.pop(day)
    return Sent(edition, day not in owed and edition.slack == Slack.POSTED, list(delivered.values()))


async def _deliver(runtime: Runtime, event: DigestIssued, deadline: float) -> Edition:
    db, lease = runtime.db, uuid.uuid4().hex

    def take(connection: sa.Connection, at_once: bool) -> Job[DigestIssued] | None:
        if at_once:
            work.add(connection, [event])  # ends a pause that an earlier outage began
        return work.claim(connection, event, lease)

    keeping = Timer("keep the lease", work.LEASE_SECONDS / 4, partial(db.writing, work.renew, [lease]))
    first = True
    async with keeping.running():
        while True:
            if job := await db.writing(take, first):
                await Sender(runtime, runtime.bus).handle(job)
            edition = await db.reading(editions.latest, event.experiment_id, event.day)
            assert edition
            if edition.slack != Slack.OWED or time.monotonic() > deadline:
                return edition
            first = False
            await asyncio.sleep(0.2)
