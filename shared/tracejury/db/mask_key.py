"""A database belongs to one masking key. With another, one person would get two tokens and count twice."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING

import sqlalchemy as sa

from tracejury.db.tables.feedback import feedback
from tracejury.db.tables.privacy import mask_keys
from tracejury.db.tables.scoring import traces, turns
from tracejury.errors import BadInput, TracejuryError
from tracejury.masking import TOKEN, Masker
from tracejury.settings import Settings
from tracejury.tracking.store import NotInMlflow, open_store

if TYPE_CHECKING:
    from tracejury.db.database import Database

_RECORDED = sa.select(mask_keys.c.fingerprint)
_WITNESSES = 5
_SAID, _A_TOKEN = turns.c.question + " " + turns.c.answer, "%[%:__________]%"
_IF_LOST = (
    "If it is lost, stop the services and run `tracejury adopt-key`: masked user and conversation ids "
    "then no longer match the stored ones, so a thumb that is sent again may count twice."
)


def key_at_hand(settings: Settings) -> str | None:
    """The configured key, or the home's. None is generated."""
    has_key = settings.mask_key or (not settings.is_fleet and (settings.home / "mask_key").exists())
    return settings.secret("mask_key") if has_key else None


def require_own_key(db: "Database", settings: Settings) -> None:
    """Refuses another key, and records the first. A process with no key masks nothing, and may read."""
    if (key := key_at_hand(settings)) is None:
        return
    masker = Masker(key)
    with db.read() as connection:
        recorded = connection.scalar(_RECORDED)
    if recorded is None and not _made_with_another(db, settings, masker):
        with db.write() as connection:
            recorded = record(connection, masker, replacing=False)
    if recorded != masker.fingerprint:
        source = "TRACEJURY_MASK_KEY" if settings.mask_key else str(settings.home / "mask_key")
        raise BadInput(
            f"The masking key in {source} is not the one that the database at {db.url} was written with. "
            f"Give every process that key: in TRACEJURY_MASK_KEY, or as the home's file mask_key. {_IF_LOST}"
        )


def refuse_new_key(db: "Database", settings: Settings) -> None:
    """For a home without a key, before one is generated. 0.1.0 recorded none, so its tokens have to tell."""
    with db.read() as connection:
        tokens = (feedback.c.user, feedback.c.conversation_id, traces.c.conversation_id, _SAID)
        signs = (mask_keys.select().exists(), *(sa.exists().where(each.like(_A_TOKEN)) for each in tokens))
        used = any(connection.scalar(sa.select(each)) for each in signs)
    if used and key_at_hand(settings) is None:  # a process that started with this one may have made it
        raise BadInput(
            f"The masking key of the database at {db.url} is missing: put the file mask_key back in "
            f"{settings.home}, or set TRACEJURY_MASK_KEY to it. {_IF_LOST}"
        )


def record(connection: sa.Connection, masker: Masker, replacing: bool = True) -> str:
    """Stores the key's fingerprint, and returns the one that stands."""
    if connection.dialect.name != "sqlite":  # replicas start together
        connection.exec_driver_sql("LOCK TABLE mask_keys IN EXCLUSIVE MODE")
    if replacing:
        connection.execute(mask_keys.delete())
    if connection.scalar(_RECORDED) is None:
        connection.execute(mask_keys.insert().values(id=1, fingerprint=masker.fingerprint))
    return str(connection.scalar(_RECORDED))


def _made_with_another(db: "Database", settings: Settings, masker: Masker) -> bool:
    """Of a database that 0.1.0 wrote: its newest tokens are made again from their originals in MLflow."""
    with db.read() as connection:
        witnesses = _newest_tokens(connection)
    if not witnesses:
        return False
    differs = False
    with suppress(TracejuryError):
        store = open_store(settings)
        store.probe()
        for trace_id, stored in witnesses:
            with suppress(NotInMlflow):
                trace = store.trace(trace_id)
                texts = [[span.inputs, span.outputs] for span in trace.spans]
                raters = [
                    each.source_id for each in trace.info.assessments if not TOKEN.search(each.source_id)
                ]
                made = _tokens(str(masker.value([texts, raters])))
                if made & stored:
                    return False
                differs |= bool({kind for kind, _ in made} & {kind for kind, _ in stored})
    # With no such proof, the key that the home generated for itself is the likelier one.
    kept = settings.home / "mask_key"
    rival = (
        not settings.is_fleet and kept.exists() and kept.read_text().strip() != settings.secret("mask_key")
    )
    return differs or rival


def _newest_tokens(connection: sa.Connection) -> list[tuple[str, set[tuple[str, str]]]]:
    queries = (
        sa.select(turns.c.trace_id, _SAID)
        .join(traces)
        .where(_SAID.like(_A_TOKEN))
        .order_by(traces.c.day.desc()),
        sa.select(feedback.c.trace_id, feedback.c.user)
        .where(feedback.c.user.like(_A_TOKEN), feedback.c.trace_id.is_not(None))
        .order_by(feedback.c.given_at.desc()),
    )
    rows = (row for query in queries for row in connection.execute(query.limit(_WITNESSES)))
    return [(trace_id, tokens) for trace_id, text in rows if (tokens := _tokens(text))]


def _tokens(text: str) -> set[tuple[str, str]]:
    return {
        (kind, code) for each in TOKEN.finditer(text) for kind, code in re.findall(r"(\w+):(\w+)", each[0])
    }
