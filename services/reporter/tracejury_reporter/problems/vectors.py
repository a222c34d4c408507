"""Gets the embeddings of answers' text, and stores them so that each text is paid for once."""

import time
from collections.abc import Callable, Collection
from typing import NamedTuple

import sqlalchemy as sa

from tracejury.db.database import Database, upsert
from tracejury.db.tables.problems import text_vectors
from tracejury.erasure.erasing import hold_digests
from tracejury.erasure.rewriting import among
from tracejury.judge.embedding import Embedder
from tracejury_reporter.digest.scope import Scope

_AT_ONCE = 32  # texts in a request: the most that every common server takes
_REQUESTS = 8  # at most, for one batch, while a text that the model refuses is sought
_ROWS = text_vectors.c


class Use(NamedTuple):
    """One place of a text, whose erasure takes the vector with it."""

    trace_id: str
    scorer: str
    user: str | None
    text: str


class Busy(Exception):
    """Another process is asking for the same texts, or they have just changed."""


Reader = Callable[[sa.Connection, Collection[str]], Collection[Use]]  # the uses that these traces have now


def vectors_of(
    db: Database, scope: Scope, uses: Collection[Use], read: Reader, run_id: str | None
) -> dict[str, bytes]:
    """By text. Raises Busy or Unavailable, and what has been paid for by then is kept."""
    embedder = Embedder(db, scope.settings, scope.masker)
    hashes = {each.text: embedder.hash(each.text) for each in uses}
    with db.read() as connection:
        stored = sa.select(*_ROWS["trace_id", "scorer", "text_hash", "vector"]).where(
            among(_ROWS.trace_id, {each.trace_id for each in uses}), _ROWS.vector.is_not(None)
        )
        have = {tuple(key): vector for *key, vector in connection.execute(stored)}
    found: dict[str, bytes] = {}
    missing: dict[str, list[Use]] = {}
    for each in uses:
        if (key := (each.trace_id, each.scorer, hashes[each.text])) in have:
            found[each.text] = have[key]
        else:
            missing.setdefault(each.text, []).append(each)
    while missing:
        batch = {text: hashes[text] for text in list(missing)[:_AT_ONCE]}
        with db.write() as connection:
            seconds = _REQUESTS * scope.settings.judge_timeout
            known = _claim(connection, [use for text in batch for use in missing[text]], batch, read, seconds)
        asked = [text for text in batch if text not in known]
        vectors: list[bytes | None] = [None] * len(asked)
        try:
            vectors = embedder.embed(asked, run_id) if asked else []
        finally:
            # Only an update: a row that was erased meanwhile stays so.
            settle = text_vectors.update().where(
                _ROWS.text_hash == sa.bindparam("of"), _ROWS.vector.is_(None)
            )
            with db.write() as connection:
                for text, vector in zip(asked, vectors, strict=True):
                    connection.execute(settle, {"of": batch[text], "vector": vector, "asked_until": 0})
        found |= known | {text: each for text, each in zip(asked, vectors, strict=True) if each is not None}
        missing = {text: each for text, each in missing.items() if text not in known and text not in found}
    return found


def _claim(
    connection: sa.Connection, uses: list[Use], hashes: dict[str, str], read: Reader, seconds: float
) -> dict[str, bytes]:
    """Gives each use its row, and returns the vectors that other uses of the same texts have."""
    hold_digests(connection)  # as `forget` does, so that the text is either gone by now or goes with the row
    now, of_traces = time.time(), {each for each in uses if each.trace_id}
    alike = _ROWS.text_hash.in_(hashes.values())
    is_asked_for = connection.scalar(sa.select(sa.exists().where(alike, _ROWS.asked_until > now)))
    if is_asked_for or not of_traces <= set(read(connection, {each.trace_id for each in of_traces})):
        raise Busy
    first = sa.select(_ROWS.vector).where(_ROWS.vector.is_not(None)).limit(1)
    known = {text: connection.scalar(first.filter_by(text_hash=each)) for text, each in hashes.items()}
    rows = [
        {
            "trace_id": trace_id,
            "scorer": scorer,
            "user": user,
            "text_hash": hashes[text],
            "vector": known[text],
        }
        | {"asked_until": now + seconds if known[text] is None else 0}
        for trace_id, scorer, user, text in uses
    ]
    insert = upsert(connection, text_vectors)
    newer = {name: insert.excluded[name] for name in ("user", "text_hash", "vector", "asked_until")}
    connection.execute(insert.on_conflict_do_update(index_elements=["trace_id", "scorer"], set_=newer), rows)
    return {text: vector for text, vector in known.items() if vector is not None}
