"""Reviewers' decisions on traces, their own verdicts, and their names."""

import getpass
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from enum import StrEnum

import sqlalchemy as sa

from tracejury.db.database import Database, upsert
from tracejury.db.tables.reviews import human_verdicts, reviews
from tracejury.db.tables.scoring import traces, verdicts
from tracejury.messaging import work
from tracejury.messaging.events import HumanVerdictGiven

MAX_NAME = 100
_DESK_LOCK = 0x6465_736B


class ReviewStatus(StrEnum):
    OPEN = "open"
    TURNED_DOWN = "turned_down"
    ACCEPTED = "accepted"


@dataclass(frozen=True)
class Review:
    trace_id: str
    reviewer: str
    status: ReviewStatus = ReviewStatus.OPEN
    category: str | None = None
    owner: str | None = None
    revision: int = 0  # the one that the reviewer saw; 0 for a trace with no review yet


@contextmanager
def in_turn(db: Database) -> Iterator[sa.Connection]:
    """A reviewer's transaction. They run one at a time, so a second click finds what the first one did."""
    with db.write() as connection:
        if not db.is_sqlite:  # which has one writer anyway
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_DESK_LOCK)))
        yield connection


def save_review(connection: sa.Connection, review: Review) -> bool:
    """False, with nothing changed, when somebody else has saved since `review.revision`."""
    values = {**asdict(review), "revision": review.revision + 1, "reviewed_at": time.time()}
    unchanged = reviews.c.revision == review.revision
    saving = upsert(connection, reviews).values(values)
    saving = saving.on_conflict_do_update(index_elements=["trace_id"], set_=values, where=unchanged)
    return connection.execute(saving.returning(reviews.c.trace_id)).first() is not None


def give_verdict(
    connection: sa.Connection,
    trace_id: str,
    scorer: str,
    reviewer: str,
    passed: bool,
    note: str | None = None,
) -> None:
    """Replaces this reviewer's earlier verdict, and owes it to MLflow. The caller masks the note."""
    said = connection.execute(verdicts.select().filter_by(trace_id=trace_id, scorer=scorer)).first()
    values = {
        "passed": passed,
        "note": note,
        "scorer_status": said and said.status,
        "scorer_version": said and said.version,
        "given_at": time.time(),
    }
    connection.execute(
        upsert(connection, human_verdicts)
        .values(trace_id=trace_id, scorer=scorer, reviewer=reviewer, **values)
        .on_conflict_do_update(index_elements=list(human_verdicts.primary_key), set_=values)
    )
    day = connection.execute(sa.select(traces.c.day).where(traces.c.id == trace_id)).scalar_one()
    work.add(connection, [HumanVerdictGiven(day=day, trace_id=trace_id)])


def reviewer_name(typed: str) -> str:
    """One spelling for one person. Empty when nothing of it can be shown."""
    words = unicodedata.normalize("NFC", typed).split()
    return "".join(filter(str.isprintable, " ".join(words)))[:MAX_NAME].strip()


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have none
        return "local"
