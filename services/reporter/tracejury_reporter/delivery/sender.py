"""Carries an issued digest to NATS and to Slack. Trouble with one does not hold up or repeat the other."""

import hashlib
import json
import time
from dataclasses import dataclass

import sqlalchemy as sa
import structlog
from prometheus_client import Counter

from tracejury.db.queries import experiments
from tracejury.erasure.stream import remove_matching
from tracejury.messaging.bus import Bus
from tracejury.messaging.events import DigestIssued, DigestPublished
from tracejury.messaging.work import Filter, Job
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury_reporter.delivery import carrying, editions, webhook
from tracejury_reporter.delivery.editions import Edition, Slack
from tracejury_reporter.digest.model import Digest
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.digest.slack import to_slack

POSTS = Counter("tracejury_digest_posts", "Attempts to post a digest to Slack, by result.", ["result"])
_LONGEST_PAUSE = 300  # seconds
HEADER_ROOM = 512  # bytes: the server's limit includes headers
_LISTS = ("dislikes", "judge_missed", "judge_doubted", "candidates", "crashes", "priority", "golden")
_IDS_OF_A_CANDIDATE = 20

log = structlog.get_logger()


@dataclass(frozen=True)
class _DaysOf:
    experiment_ids: frozenset[str]

    def __call__(self, key: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
        return sa.or_(sa.false(), *(key.startswith(f"{each}/") for each in self.experiment_ids))


@dataclass(frozen=True)
class Sender:
    runtime: Runtime
    bus: Bus

    def takes(self) -> Filter:
        return _DaysOf(self.runtime.experiments.ours())

    async def handle(self, job: Job[DigestIssued]) -> None:
        db = self.runtime.db
        edition = await db.reading(editions.latest, job.event.experiment_id, job.event.day)
        if edition is None:
            await db.writing(job.finish)
            return
        waits = [
            await self._publish(edition) if edition.published_at is None else None,
            await self._post(edition) if edition.slack == Slack.OWED else None,
        ]
        await carrying.finish_or_postpone(db, job, waits, edition.issued_at, _LONGEST_PAUSE)

    async def _publish(self, edition: Edition) -> carrying.Wait:
        db, bus = self.runtime.db, self.bus
        if not bus.connected or not (digest := await db.reading(editions.content, edition)):
            return 0
        payload = await in_thread(to_message, digest, bus.max_payload)
        identity = hashlib.sha256(
            f"{edition.experiment_id} {edition.day} {edition.issued_at}".encode() + payload
        )
        subject = f"{DigestPublished.topic}.{edition.day}"
        if not await carrying.publish(bus, subject, payload, identity.hexdigest(), "digest"):
            return 0
        if await db.reading(editions.content, edition) != digest:
            # `forget` may have searched the stream before this message was in it.
            await remove_matching(bus, lambda message: message == payload)
            return 0
        await db.writing(editions.note, edition, published_at=time.time())
        return None

    async def _post(self, edition: Edition) -> carrying.Wait:
        db = self.runtime.db
        known = await db.reading(experiments.known)
        name = next(each.name for each in known if each.id == edition.experiment_id)
        settings = self.runtime.settings.for_experiment(name)
        if not settings.slack_webhook_url or (
            settings.experiment and not settings.names(name, edition.experiment_id)
        ):
            return 0  # it is for a process with other settings, and must not reach this one's channel
        if not (digest := await db.reading(editions.content, edition)):
            return 0  # it has just been issued anew
        payload = to_slack(await in_thread(outline, digest, settings.language), settings.slack_mentions)
        error = await carrying.post(settings.slack_webhook_url, payload, "digest", POSTS)
        if isinstance(error, webhook.SlackUnavailable):
            await db.writing(editions.note, edition, slack_error=str(error))
            return error.retry_after
        if error:
            await db.writing(editions.note, edition, slack=Slack.REFUSED, slack_error=str(error))
            return None
        await db.writing(editions.note, edition, slack=Slack.POSTED, slack_error=None, posted_at=time.time())
        log.info("Posted the digest", experiment=name, final=edition.final)
        return None

    def set_aside(self, connection: sa.Connection, event: DigestIssued, cause: str) -> None:
        edition = editions.latest(connection, event.experiment_id, event.day)
        if edition and edition.slack == Slack.OWED:
            error = f"The digest could not be delivered: {self.runtime.masker.text(cause)}"
            editions.note(connection, edition, slack=Slack.REFUSED, slack_error=error)


def to_message(digest: Digest, limit: int) -> bytes:
    """For NATS: `report --json`, with lists cut short until it fits. `left_out` counts what each lost."""
    whole = digest.as_json()
    for candidate in whole["candidates"]:
        del candidate["trace_ids"][_IDS_OF_A_CANDIDATE:]
    top = max(len(whole[name]) for name in _LISTS)
    while True:
        left_out = {name: len(whole[name]) - top for name in _LISTS if len(whole[name]) > top}
        shorter = {**whole, **{name: whole[name][:top] for name in left_out}, "left_out": left_out}
        if len(payload := json.dumps(shorter, ensure_ascii=False).encode()) <= limit - HEADER_ROOM:
            return payload
        if not top:
            return json.dumps({"date": whole["date"], "partial": digest.partial, "too_large": True}).encode()
        top = min(top - 1, top * limit // len(payload) * 9 // 10)
