"""Issuing a digest: its content, the dislikes it carries and the duty to deliver it, in one commit."""

import time
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tracejury.days import bounds_ms, today
from tracejury.db.database import Database, upsert
from tracejury.db.tables.digests import digests
from tracejury.db.tables.scoring import experiments
from tracejury.erasure.erasing import hold_digests
from tracejury.messaging import work
from tracejury.messaging.events import DigestIssued
from tracejury_reporter.digest.build import build_digest
from tracejury_reporter.digest.lateness import note_carried
from tracejury_reporter.digest.model import Digest
from tracejury_reporter.digest.scope import Scope

_TRIES = 3  # at building a digest without a lock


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

    def renews(self, edition: "Edition") -> bool:
        unsent = edition.slack in (Slack.OFF, Slack.REFUSED)
        return self == Again.ALWAYS or (self == Again.IF_UNPOSTED and unsent)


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


class _Draft(NamedTuple):
    digest: Digest
    content: dict[str, Any]  # as it is stored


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
    db: Database, scope: Scope, day: date, again: Again = Again.NEVER, allow_partial: bool = True
) -> bool:
    """Issues the edition that the day is ready for. False when there is nothing new to deliver.

    A large day takes seconds to build, so that is done without a lock, and again if its basis has changed.
    """
    for _ in range(_TRIES):
        with db.read() as connection:
            basis = _basis(connection, scope.experiment.id)
            draft = _draft(connection, scope, day, again)
        if draft is None:
            return False
        with db.write() as connection:
            hold_digests(connection)
            if _basis(connection, scope.experiment.id) == basis:
                return _store(connection, scope, draft, again, allow_partial)
    with db.write() as connection:  # a long series of erasures must not hold the digest up
        hold_digests(connection)
        draft = _draft(connection, scope, day, again)
        return draft is not None and _store(connection, scope, draft, again, allow_partial)


def _basis(connection: sa.Connection, experiment_id: str) -> object:
    """An erasure may take text that a draft quotes, and another digest may carry its late dislikes."""
    erasures = connection.scalar(sa.select(experiments.c.erasures).filter_by(id=experiment_id))
    issued = sa.select(*digests.c["day", "final", "issued_at"]).filter_by(experiment_id=experiment_id)
    return erasures, set(connection.execute(issued))


def _draft(connection: sa.Connection, scope: Scope, day: date, again: Again) -> _Draft | None:
    last = latest(connection, scope.experiment.id, day)
    if last and last.final and not again.renews(last):
        return None
    digest = build_digest(connection, scope, day, issuing=True)
    return _Draft(digest, digest.model_dump(mode="json"))


def _store(connection: sa.Connection, scope: Scope, draft: _Draft, again: Again, allow_partial: bool) -> bool:
    experiment_id, day, zone = scope.experiment.id, draft.digest.date, scope.settings.zone
    last = latest(connection, experiment_id, day)
    if last and not last.final and last.was_early(zone) and day < today(zone):
        again = Again.ALWAYS
    final = not draft.digest.partial or bool(last and last.final)
    same = last if last and last.final == final else None
    if (same and not again.renews(same)) or not (final or allow_partial):
        return False
    values = {
        "content": draft.content,
        "issued_at": time.time(),
        "published_at": same.published_at if same and again != Again.ALWAYS else None,
        "slack": Slack.OWED if scope.settings.slack_webhook_url else Slack.OFF,
        "slack_error": None,
    }
    unposted = _of_day(experiment_id, day) & (digests.c.slack == Slack.OWED)
    connection.execute(digests.update().where(unposted).values(slack=Slack.SUPERSEDED))
    insert = upsert(connection, digests).values(experiment_id=experiment_id, day=day, final=final, **values)
    anew = {name: insert.excluded[name] for name in values}
    connection.execute(insert.on_conflict_do_update(index_elements=list(digests.primary_key), set_=anew))
    note_carried(connection, draft.digest)
    work.add(connection, [DigestIssued(day=day, experiment_id=experiment_id)])
    return True
