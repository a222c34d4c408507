"""What a user said of an answer, and which of several statements stands."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from enum import StrEnum

import sqlalchemy as sa

from tracejury.db.tables.base import storable
from tracejury.db.tables.feedback import feedback
from tracejury.masking import Masker

ANONYMOUS = "anonymous"
MAX_REASON = 4_000


class Origin(StrEnum):
    API = "api"
    MLFLOW = "mlflow"


class Match(StrEnum):
    WAITING = "waiting"
    MATCHED = "matched"
    GIVEN_UP = "given_up"


@dataclass(frozen=True, slots=True)
class Statement:
    id: str
    origin: str
    user: str
    liked: bool | None  # None: withdrawn
    reason: str | None
    given_at: float


def masked(masker: Masker, text: str | None) -> str | None:
    """Both routes clean text here, so that one user is one user. Blank text is none."""
    return masker.text(storable(text).strip()) or None if text else None


def statements_on(connection: sa.Connection, trace_id: str) -> list[Statement]:
    columns = (feedback.c[field.name] for field in fields(Statement))
    return [Statement(*row) for row in connection.execute(sa.select(*columns).filter_by(trace_id=trace_id))]


def latest(statements: Iterable[Statement], origin: Origin) -> dict[str, Statement]:
    """Each user's last word by one route."""
    statements = sorted(statements, key=lambda each: (each.given_at, each.id))
    senders = {each.user for each in statements if each.origin == Origin.API}
    # `mlflow.log_feedback` names no user by default. Beside one user of the API, it is the same person.
    alias = {ANONYMOUS: senders.pop()} if len(senders) == 1 else {}
    return {alias.get(each.user, each.user): each for each in statements if each.origin == origin}


def standing(statements: list[Statement]) -> dict[str, Statement]:
    """Each user's thumb, unless it is withdrawn."""
    sent, written = latest(statements, Origin.API), latest(statements, Origin.MLFLOW)
    result = {**written, **sent}
    for user in sent.keys() & written.keys():
        first, last = sorted((written[user], sent[user]), key=lambda each: each.given_at)
        # One thumb that came by both routes may have brought its reason by only one.
        same = first.liked == last.liked
        result[user] = replace(last, reason=last.reason or first.reason) if same else last
    return {user: each for user, each in result.items() if each.liked is not None}
