"""Which traces are a user's or a conversation's: by what we stored, and by what MLflow says."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.tables.feedback import feedback, rated_answers, thumbs
from tracejury.db.tables.scoring import traces
from tracejury.erasure import marks
from tracejury.erasure.erasing import stored_subjects
from tracejury.erasure.marks import Subject
from tracejury.erasure.rewriting import among
from tracejury.errors import Unavailable
from tracejury.formats.context import origin
from tracejury.masking import TOKEN, Masker
from tracejury.tracking.store import MlflowRefused, NotInMlflow, TraceStore
from tracejury.tracking.trace import Trace, TraceInfo

_USER = ("mlflow.trace.user", "user.id", "enduser.id", "user_id")
_SESSION = ("mlflow.trace.session", "session.id", "gen_ai.conversation.id", "session_id", "conversation_id")
_AT_ONCE = 50


class Finder:
    """It only reads. `trouble` tells why MLflow could not be asked everything."""

    def __init__(
        self, db: Database, masker: Masker, store: TraceStore | None, places: list[str], only: str | None
    ) -> None:
        self._db, self._masker, self._store = db, masker, store
        self._places, self._only = places, only  # the experiments to search in MLflow; the one to keep to
        self.trouble: str | None = None

    def spellings(self, value: str) -> set[str]:
        """How an id may be stored. An earlier release masked less."""
        return {value, marks.stored_id(self._masker, value)}

    def trace(self, trace_id: str) -> list[Subject]:
        found = self._stored(traces.c.id == trace_id)
        if not found and self._store:
            with self._asking(), suppress(NotInMlflow):
                found = [self._subject(Trace(self._store.info(trace_id), ()))]
        return [each for each in found if self._only in (None, each.experiment_id)]

    def conversation(self, value: str) -> list[Subject]:
        spellings = self.spellings(value)
        listed = [each for each in self._labelled(_SESSION, value) if each.conversation_id in spellings]
        return _merged(self._stored(traces.c.conversation_id.in_(spellings)), listed)

    def user(self, value: str) -> list[Subject]:
        """The traces that name them and, of what they rated and its conversation, those that name nobody."""
        stored = self.spellings(value)
        hashes = set(map(marks.pseudonym, stored))
        named = [
            each
            for each in (*self._labelled(_USER, value), *self._in_spans(value))
            if each.user_hash in hashes
        ]
        with self._db.read() as connection:
            said = sa.select(feedback.c.trace_id, feedback.c.conversation_id)
            rows = connection.execute(said.where(feedback.c.user.in_(stored | hashes))).all()
            counted = connection.scalars(
                sa.select(thumbs.c.trace_id).where(thumbs.c.user.in_(stored | hashes))
            )
            rated = {row.trace_id for row in rows if row.trace_id} | set(counted)

        def theirs(subjects: list[Subject]) -> list[Subject]:
            return [
                each for each in self._with_users(subjects) if not each.user_hash or each.user_hash in hashes
            ]

        found = _merged(self._stored(traces.c.user_hash.in_(hashes) | among(traces.c.id, rated)), named)
        unfetched = [
            each for trace_id in rated - {each.id for each in found} for each in self._rated(trace_id)
        ]
        found = theirs(_merged(found, unfetched, list(self._rated_in_mlflow(stored))))
        # A thumb that has found no turn yet still says whose conversation it is.
        unmatched = {row.conversation_id for row in rows if not row.trace_id}
        conversations = {(each.experiment_id, each.conversation_id) for each in found if each.conversation_id}
        beside = [
            each
            for each in self._stored(
                among(traces.c.conversation_id, unmatched | {c for _, c in conversations})
            )
            if each.conversation_id in unmatched
            or (each.experiment_id, each.conversation_id) in conversations
        ]
        known = {each.id for each in found}
        return found + theirs([each for each in beside if each.id not in known])

    def _stored(self, which: sa.ColumnElement[bool]) -> list[Subject]:
        with self._db.read() as connection:
            here = traces.c.experiment_id == self._only if self._only else sa.true()
            return stored_subjects(connection, which & here)

    def _rated(self, trace_id: str) -> list[Subject]:
        """A trace that has a thumb, though no fetch has listed it."""
        with self._db.read() as connection:
            home = connection.scalar(sa.select(rated_answers.c.experiment_id).filter_by(trace_id=trace_id))
        elsewhere = home and self._only not in (None, home)
        return [] if elsewhere else self.trace(trace_id) or [Subject(trace_id, home or "", 0)]

    def _with_users(self, subjects: list[Subject]) -> list[Subject]:
        """0.1.0 kept no user, so MLflow is asked."""
        users: dict[str, str | None] = {}
        for place in self._places:
            unnamed = [each.id for each in subjects if each.experiment_id == place and each.user_hash is None]
            users |= {each.id: each.user_hash for each in self._downloaded(place, unnamed)}
        return [replace(each, user_hash=users.get(each.id, each.user_hash)) for each in subjects]

    def _labelled(self, names: Collection[str], value: str) -> Iterator[Subject]:
        for field in (f"{place}.`{name}`" for place in ("metadata", "tags") for name in names):
            yield from (
                self._subject(Trace(info, ())) for info in self._search(f"{field} {self._like(value)}")
            )

    def _in_spans(self, value: str) -> Iterator[Subject]:
        """Traces that name their user only in a span. Older servers cannot search there."""
        trouble, infos = self.trouble, list[TraceInfo]()
        for name in _USER[1:]:
            infos += self._search(f"span.attributes.`{name}` {self._like(value, anywhere=True)}")
        self.trouble = trouble
        for place in self._places:
            unnamed = {each.id for each in infos if each.experiment_id == place and not _user_of(each)}
            yield from self._downloaded(place, sorted(unnamed))

    def _rated_in_mlflow(self, stored: set[str]) -> Iterator[Subject]:
        for info in self._search("feedback.user_feedback IS NOT NULL"):
            raters = (each.source_id for each in info.assessments if each.name == "user_feedback")
            if any(each and marks.stored_id(self._masker, each) in stored for each in raters):
                yield self._subject(Trace(info, ()))

    def _like(self, value: str, anywhere: bool = False) -> str:
        """Only narrows the search, and holds no syntax. A masked value has many spellings."""
        if marks.stored_id(self._masker, value) != value:
            return f"ILIKE '%{'%'.join(filter(str.isalnum, value))}%'"
        pattern = re.sub(rf"(?:{TOKEN.pattern}|[^A-Za-z0-9_:/@.+=#-])+", "%", value)
        return f"LIKE '%{pattern}%'" if anywhere or "%" in pattern else f"= '{pattern}'"

    def _search(self, condition: str) -> Iterator[TraceInfo]:
        for place in self._places:
            if self._store:
                with self._asking():
                    yield from self._store.infos_where([place], condition)

    def _downloaded(self, place: str, trace_ids: list[str]) -> Iterator[Subject]:
        for start in range(0, len(trace_ids), _AT_ONCE):
            if self._store:
                with self._asking():
                    yield from map(
                        self._subject, self._store.traces(place, trace_ids[start : start + _AT_ONCE]).values()
                    )

    def _subject(self, trace: Trace) -> Subject:
        info = trace.info
        session = next(
            filter(None, (at.get(name) for at in (info.metadata, info.tags) for name in _SESSION)), None
        )
        user = marks.user_hash(self._masker, origin(trace)["user"]) or ("" if trace.spans else None)
        conversation = session and marks.stored_id(self._masker, session)
        return Subject(info.id, info.experiment_id or "", info.started_ms, user, conversation)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except MlflowRefused as refusal:
            self.trouble = str(refusal)
        except Unavailable as outage:
            self.trouble, self._store = str(outage), None


def _user_of(info: TraceInfo) -> object:
    return origin(Trace(info, ()))["user"]


def _merged(*sources: list[Subject]) -> list[Subject]:
    """Each trace once. What the first source does not know of it, a later one may."""
    found: dict[str, Subject] = {}
    for each in (subject for source in sources for subject in source):
        first = found.get(each.id, each)
        user = each.user_hash if first.user_hash is None else first.user_hash
        found[each.id] = replace(
            first, user_hash=user, conversation_id=first.conversation_id or each.conversation_id
        )
    return list(found.values())
