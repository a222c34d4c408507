"""What was forgotten must not be stored again. Marks say what that is, without holding any of it."""

import hashlib
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.db.database import overwriting
from tracejury.db.states import State
from tracejury.db.tables.base import storable
from tracejury.db.tables.privacy import erasures
from tracejury.db.tables.scoring import traces, turns, verdicts
from tracejury.masking import TOKEN, Masker

FOR_EVER = 2**62
_LOCK = 0x6572_6173
_PSEUDONYM = re.compile(r"\[user:[0-9a-f]{16}\]")


class Kind(StrEnum):
    """What a mark's key is."""

    TRACE = "trace"
    USER = "user"  # a pseudonym
    CONVERSATION = "conversation"
    USERS_CONVERSATION = "users_conversation"  # which holds only for traces that name no user
    HISTORY = "history"  # a conversation or an exchange, which later turns repeat
    DELETED = "deleted"  # a trace that MLflow no longer has; imported again, it is read again


class Mark(NamedTuple):
    kind: Kind
    key: str
    experiment_id: str = ""
    since_ms: int = 0
    until_ms: int = FOR_EVER


@dataclass(frozen=True)
class Subject:
    """A trace, with all by which a mark can name it."""

    id: str
    experiment_id: str
    started_ms: int
    user_hash: str | None = None  # None: not known
    conversation_id: str | None = None  # masked
    exchanges: frozenset[str] = frozenset()  # of its history, if it has no conversation id


class Standing(StrEnum):
    CLEAR = "clear"
    ERASED = "erased"
    FOLLOWS = "follows"  # its history repeats an erased turn


def pseudonym(stored_user: str) -> str:
    """Takes a forgotten user's place, so that their thumbs still count once each."""
    if _PSEUDONYM.fullmatch(stored_user):
        return stored_user
    return f"[user:{_hash(stored_user)}]"


def stored_id(masker: Masker, text: str) -> str:
    """A user's or conversation's id as we keep it."""
    return masker.text(storable(text).strip())


def user_hash(masker: Masker, user: str | None) -> str:
    """Empty for a trace that names no user."""
    return pseudonym(stored_id(masker, user)) if user else ""


def exchange(question: str, answer: str) -> str:
    """Names a masked question and its answer, as a turn or in a later one's history."""
    return _hash("\n".join("".join(TOKEN.sub("", each).split())[:200] for each in (question, answer)))


def exchanges_in(history: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    question = ""
    for message in history:
        if message["role"] == "user":
            question = message["content"]
        elif message["role"] == "assistant":
            yield exchange(question, message["content"])


def add(connection: sa.Connection, marks: Iterable[Mark]) -> None:
    if rows := [{**each._asdict(), "erased_at": time.time()} for each in sorted(set(marks))]:
        connection.execute(overwriting(connection, erasures, "until_ms", "erased_at"), rows)


def wait_for_writers(connection: sa.Connection) -> None:
    """Every commit that has asked for a standing ends first, and the later ones see this one's marks."""
    if connection.dialect.name != "sqlite":  # which has one writer anyway
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))


def standing(connection: sa.Connection, subject: Subject) -> Standing:
    """Holds until the transaction ends."""
    keys = [(Kind.TRACE, subject.id), *((Kind.HISTORY, each) for each in subject.exchanges)]
    if subject.user_hash:
        keys.append((Kind.USER, subject.user_hash))
    if subject.conversation_id:
        kinds = (Kind.CONVERSATION, Kind.HISTORY, *(() if subject.user_hash else [Kind.USERS_CONVERSATION]))
        keys += [(each, subject.conversation_id) for each in kinds]
    found = {kind for kind, _ in holding(connection, subject, keys)}
    return Standing.ERASED if found - {Kind.HISTORY} else Standing.FOLLOWS if found else Standing.CLEAR


_SHARE_LOCK = sa.select(sa.func.pg_advisory_xact_lock_shared(_LOCK))
_MARKS = sa.select(erasures.c.kind, erasures.c.key).where(
    erasures.c.kind.in_(sa.bindparam("kinds", expanding=True)),
    erasures.c.key.in_(sa.bindparam("keys", expanding=True)),
    (erasures.c.experiment_id == "") | (erasures.c.experiment_id == sa.bindparam("of")),
    erasures.c.since_ms <= sa.bindparam("at"),
    erasures.c.until_ms >= sa.bindparam("at"),
)


def holding(
    connection: sa.Connection, subject: Subject, keys: Sequence[tuple[Kind, str]]
) -> set[tuple[str, str]]:
    """Those of the kinds and keys that have a mark for the subject's experiment and time."""
    if connection.dialect.name != "sqlite":
        connection.execute(_SHARE_LOCK)
    wanted = {"kinds": [kind for kind, _ in keys], "keys": [key for _, key in keys]}
    found = connection.execute(_MARKS, {**wanted, "of": subject.experiment_id, "at": subject.started_ms})
    return {(kind, key) for kind, key in found} & set(keys)


def forgotten_traces(connection: sa.Connection, ids: Sequence[str]) -> set[str]:
    marked = (erasures.c.kind == Kind.TRACE) & erasures.c.key.in_(ids)
    return set(connection.scalars(sa.select(erasures.c.key).where(marked)))


def latest(connection: sa.Connection) -> float | None:
    """Changes whenever something is erased."""
    at: float | None = connection.scalar(sa.select(sa.func.max(erasures.c.erased_at)))
    return at


def is_marked(trace_id: sa.ColumnElement[str], *kinds: Kind) -> sa.Exists:
    return (
        sa.exists().where(erasures.c.kind.in_(kinds), erasures.c.key == trace_id).correlate_except(erasures)
    )


def why_no_text(trace_id: sa.ColumnElement[str]) -> sa.ColumnElement[Any]:
    """`erased` or `expired`. Null for a trace that has its text, or has not been read."""
    turn, verdict, trace = turns.alias(), verdicts.alias(), traces.alias()
    was_read = sa.exists().where(verdict.c.trace_id == trace_id).correlate_except(verdict)
    was_read_too = sa.exists().where(trace.c.id == trace_id, trace.c.state == State.SCORED)
    return sa.case(
        (sa.exists().where(turn.c.trace_id == trace_id).correlate_except(turn), None),
        (is_marked(trace_id, Kind.TRACE, Kind.DELETED), "erased"),
        (was_read | was_read_too.correlate_except(trace), "expired"),
    )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
