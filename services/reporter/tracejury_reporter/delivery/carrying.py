"""The steps by which a digest or an alert reaches NATS and Slack, and is tried again when either is down."""

import time
from collections.abc import Iterable
from typing import Any

import structlog
from prometheus_client import Counter
from pydantic import BaseModel, SecretStr

from tracejury.db.database import Database
from tracejury.errors import first_line
from tracejury.messaging.bus import NATS_ERRORS, Bus
from tracejury.messaging.work import Job
from tracejury.threads import in_thread
from tracejury_reporter.delivery import webhook
from tracejury_reporter.delivery.webhook import SlackRefused, SlackUnavailable

Wait = float | None  # None when a step is done, else the least number of seconds until it is tried again
_SHORTEST_PAUSE = 1  # second

log = structlog.get_logger()


async def publish(bus: Bus, subject: str, message: BaseModel | bytes, identity: str, what: str) -> bool:
    """The stream drops a repeat of `identity`, as after a crash between publishing and noting it."""
    try:
        await bus.publish(subject, message, {"Nats-Msg-Id": identity})
    except NATS_ERRORS as error:
        log.warning(f"NATS did not take the {what}; will keep trying", cause=first_line(error))
        return False
    return True


async def post(
    url: SecretStr, payload: dict[str, Any], what: str, posts: Counter
) -> SlackUnavailable | SlackRefused | None:
    """Returns why Slack did not take it, which has been counted and logged."""
    try:
        await in_thread(webhook.post, url, payload, what)
    except SlackUnavailable as outage:
        posts.labels("delayed").inc()
        log.info("Waiting", cause=str(outage))
        return outage
    except SlackRefused as refusal:
        posts.labels("refused").inc()
        log.warning(str(refusal))
        return refusal
    posts.labels("posted").inc()
    return None


async def finish_or_postpone(
    db: Database, job: Job[Any], waits: Iterable[Wait], due_since: float, longest_pause: float
) -> None:
    """The longer an outage has lasted, the longer the pause."""
    if owed := [wait for wait in waits if wait is not None]:
        pause = min((time.time() - due_since) / 4, longest_pause)
        await db.writing(job.postpone, max(pause, _SHORTEST_PAUSE, *owed))
    else:
        await db.writing(job.finish)
