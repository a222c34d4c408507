"""Issuing a digest: its content, the dislikes it carries and the duty to deliver it, in one commit."""

import time
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tracejury.days import bounds_ms, today
from tracejury.db.database import upsert
from tracejury.db.tables.digests import digests
from tracejury.db.tables.scoring import experiments
from tracejury.messaging import work
from tracejury.messaging.events import DigestIssued
from tracejury_reporter.digest.build import build_digest
from tracejury_reporter.digest.lateness import note_carried
from tracejury_reporter.digest.model import Digest
from tracejury_reporter.digest.scope import Scope


class Slack(StrEnum):
    OFF = "off"  # no webhook was configured
    OWED = "owed"
    POSTED = "posted"
    REFUSED = "refused"
    SUPERSEDED = "superseded"  # the final edition came before Slack took the partial one


class Again(StrEnum):
    """When an edition that exists is issued anew."""

    NEVER = "never"
    IF_UNPOSTED = "if_unposted"  # Slack refused it, or there was no webhook
    ALWAYS = "always"


@dataclass(frozen=True)
class Edition:
    experiment_id: str
    day: date
    final: bool
    issued_at: float
    published_at: float | None
    slack: str
    slack_error: str | None
    posted_at: float | None

    @property
    def row(self) -> sa.ColumnElement[bool]:
        """Selects nothing once the edition has been issued anew."""
        same = (digests.c.final == self.final) & (digests.c.issued_at == self.issued_at)
        return _of_day(self.experiment_id, self.day) & same

    def was_early(self, zone: ZoneInfo) -> bool:
        """Sent by hand while the day still ran, so it does not stand in for the morning's digest."""
        return self.issued_at * 1000 < bounds_ms(self.day, zone)[1]

    def as_json(self) -> dict[str, Any]:
        return {
            "edition": "final" if self.final else "partial",
            "published": self.published_at is not None,
            "slack": self.slack,
            "slack_error": self.slack_error,
        }


_HEAD = sa.select(*(column for column in digests.c if column.name != "content"))


def _of_day(experiment_id: str, day: date) -> sa.ColumnElement[bool]:
    return (digests.c.experiment_id == experiment_id) & (digests.c.day == day)


def latest(connection: sa.Connection, experiment_id: str, day: date) -> Edition | None:
    final_first = _HEAD.where(_of_day(experiment_id, day)).order_by(digests.c.final.desc())
    row = connection.execute(final_first).first()
    return Edition(*row) if row else None


def content(connection: sa.Connection, edition: Edition) -> Digest | None:
    stored = connection.scalar(sa.select(digests.c.content).where(edition.row))
    return Digest.model_validate(stored) if stored else None


def days_owed_to_slack(connection: sa.Connection, experiment_id: str) -> list[date]:
    owed = sa.select(digests.c.day).filter_by(experiment_id=experiment_id, slack=Slack.OWED)
    return list(connection.scalars(owed.order_by(digests.c.day)))


def note(connection: sa.Connection, edition: Edition, /, **progress: object) -> None:
    connection.execute(digests.update().where(edition.row).values(**progress))


def issue(
    connection: sa.Connection, scope: Scope, day: date, again: Again = Again.NEVER, allow_partial: bool = True
) -> bool:
    """Issues the edition that the day is ready for. False when there is nothing new to deliver."""
    experiment_id = scope.experiment.id
    # Replicas take turns, so that two digests cannot both carry one late dislike.
    connection.execute(experiments.select().filter_by(id=experiment_id).with_for_update(key_share=True))
    last = latest(connection, experiment_id, day)
    if last and not last.final and last.was_early(scope.settings.zone) and day < today(scope.settings.zone):
        again = Again.ALWAYS
    unsent = last and last.slack in (Slack.OFF, Slack.REFUSED)
    renewed = again == Again.ALWAYS or (again == Again.IF_UNPOSTED and unsent)
    if last and last.final and not renewed:
        return False
    digest = build_digest(connection, scope, day, issuing=True)
    final = not digest.partial or bool(last and last.final)
    same = last if last and last.final == final else None
    if (same and not renewed) or not (final or allow_partial):
        return False
    values = {
        "content": digest.model_dump(mode="json"),
        "issued_at": time.time(),
        "published_at": same.published_at if same and again != Again.ALWAYS else None,
        "slack": Slack.OWED if scope.settings.slack_webhook_url else Slack.OFF,
        "slack_error": None,
    }
    unposted = _of_day(experiment_id, day) & (digests.c.slack == Slack.OWED)
    connection.execute(digests.update().where(unposted).values(slack=Slack.SUPERSEDED))
    connection.execute(
        upsert(connection, digests)
        .values(experiment_id=experiment_id, day=day, final=final, **values)
        .on_conflict_do_update(index_elements=list(digests.primary_key), set_=values)
    )
    note_carried(connection, digest)
    work.add(connection, [DigestIssued(day=day, experiment_id=experiment_id)])
    return True
