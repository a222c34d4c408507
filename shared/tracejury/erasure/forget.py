"""Erases our copies of a user's, a conversation's or a trace's text, and says what is out of reach."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries import experiments
from tracejury.db.tables.attempts import attempts
from tracejury.db.tables.digests import digests
from tracejury.db.tables.feedback import feedback, rated_answers
from tracejury.db.tables.golden import golden_cases, golden_drafts
from tracejury.db.tables.scoring import traces
from tracejury.erasure import erasing, files, marks
from tracejury.erasure.finding import Finder
from tracejury.erasure.marks import Kind, Mark, Subject
from tracejury.erasure.rewriting import Clearing, among, mentions
from tracejury.erasure.tags import sole_values
from tracejury.errors import BadInput, TracejuryError
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury.tracking.store import TraceStore, open_store

What = Literal["user", "conversation", "trace"]


@dataclass
class Forgotten:
    dry_run: bool
    clearing: Clearing
    experiments: dict[str, int]  # how many of the traces each has
    erased: dict[str, int]
    not_reached: dict[str, Any]
    published: bool  # whether any digest went or is going to NATS, whose stream is the caller's to clean
    unfinished: list[str] = field(default_factory=list)  # sentences; running it again finishes these

    def as_json(self) -> dict[str, Any]:
        traces = {"traces": sorted(self.clearing.traces), "later_turns": sorted(self.clearing.later)}
        told = ("dry_run", "experiments", "erased", "not_reached", "unfinished")
        return {**traces, **{name: getattr(self, name) for name in told}}


def forget(
    db: Database,
    settings: Settings,
    masker: Masker,
    what: What,
    value: str,
    experiment: str | None = None,
    dry_run: bool = False,
) -> Forgotten:
    """Works on every experiment of the database, unless one is named."""
    if not (value := value.strip()) or (what, value) == ("user", "anonymous"):
        raise BadInput(f"--{what} {value!r} names no one {what}: give the id that your app uses.")
    with db.read() as connection:
        only = experiments.find(connection, experiment).id if experiment else None
        names = {each.id: each.name for each in experiments.known(connection)}
    store, places, trouble = _mlflow(db, settings, only)
    finder = Finder(db, masker, store, places, only)
    spellings = finder.spellings(value)
    if not dry_run:
        # First, so that nothing more of it is stored while its traces are being looked for.
        _mark(db, list(_marks_of(what, value, spellings, only or "")))
    subjects: list[Subject] = getattr(finder, what)(value)
    with db.read() as connection:
        found = [
            *erasing.history_marks(connection, subjects),
            *(Mark(Kind.TRACE, each.id) for each in subjects),
        ]
    if what == "user":
        theirs = {(each.conversation_id, each.experiment_id) for each in subjects}
        found += [Mark(Kind.USERS_CONVERSATION, key, place, 0, _now_ms()) for key, place in theirs if key]
    if not dry_run:
        _mark(db, found)

    with db.write() as connection:
        erasing.hold_digests(connection)
        clearing = erasing.clearing_of(connection, settings, subjects)
        if what == "user":
            renamed = {each: marks.pseudonym(each) for each in spellings if each != marks.pseudonym(each)}
            clearing = replace(clearing, pseudonyms=renamed, experiment_id=only)
        elif what == "conversation":
            clearing = replace(clearing, conversations=frozenset(spellings), experiment_id=only)
        elif not only:  # it may have thumbs, though neither we nor MLflow have the trace
            clearing = replace(clearing, traces=clearing.traces | {value})
        clearing = replace(clearing, tag_values=sole_values(connection, clearing.traces))
        left = _out_of_reach(connection, settings, clearing, subjects)
        published = bool(connection.scalar(sa.select(sa.exists().select_from(digests))))
        unnamed = (
            traces.c.user_hash.is_(None)
            & traces.c.run_id.is_not(None)
            & (traces.c.experiment_id == only if only else sa.true())
        )
        unasked = sa.select(traces.c.experiment_id).where(unnamed).distinct()
        blind = set(connection.scalars(unasked)) - set(() if finder.trouble else places)
        counts = erasing.erase(connection, clearing)
        if dry_run:
            connection.rollback()
    homes = Counter(names.get(each.experiment_id, each.experiment_id) for each in subjects)
    done = Forgotten(dry_run, clearing, dict(homes), counts, left, published)
    if what == "user" and blind:
        cause = finder.trouble or trouble or "That MLflow server does not hold them."
        done.unfinished.append(
            f"Some traces of {', '.join(sorted(names[each] for each in blind))} are stored without their "
            f"user, and MLflow could not be asked whose they are. {cause}"
        )
    if not dry_run and not files.rewrite(db):
        done.unfinished.append(
            "SQLite's files may still hold the text: a long reader, such as a backup, was in the way, "
            "or the disk has no room for a copy of the database."
        )
    return done


def _now_ms() -> int:
    return int(time.time() * 1000)


def _mark(db: Database, new: list[Mark]) -> None:
    with db.write() as connection:
        marks.wait_for_writers(connection)
        marks.add(connection, new)


def _marks_of(what: What, value: str, spellings: set[str], place: str) -> Iterator[Mark]:
    """What the user says from now on is new, and is stored as anyone's is."""
    for each in spellings:
        if what == "user":
            yield Mark(Kind.USER, marks.pseudonym(each), place, until_ms=_now_ms())
        elif what == "trace" and each == value and not place:  # else it may be another experiment's
            yield Mark(Kind.TRACE, each)
        elif what == "conversation" and (each != value or len(spellings) == 1):  # never unmasked
            yield Mark(Kind.CONVERSATION, each, place, until_ms=_now_ms())
            yield Mark(Kind.HISTORY, each, place)


def _mlflow(db: Database, settings: Settings, only: str | None) -> tuple[TraceStore | None, list[str], str]:
    """The store, the experiments of ours that it holds, and why there is no store."""
    with db.read() as connection:
        known = experiments.known(connection)
        rated = set(connection.scalars(sa.select(rated_answers.c.experiment_id).distinct()))
    try:
        store = open_store(settings)
        store.probe()
        places = {each.id for each in known if store.has_experiment(each)}
        if unfetched := rated - {each.id for each in known}:
            places |= unfetched & set(store.experiment_ids())
    except TracejuryError as problem:
        return None, [], str(problem)
    return store, sorted(each for each in places if only in (None, each)), ""


def _out_of_reach(
    connection: sa.Connection, settings: Settings, clearing: Clearing, subjects: list[Subject]
) -> dict[str, Any]:
    origins = {f"trace {each}" for each in clearing.quoting}  # a case asks the earlier questions too
    made = sa.select(golden_cases.c.set_name, golden_cases.c.number, golden_cases.c.id)
    cases = [
        {"set": name, "version": number, "id": case_id}
        for name, number, case_id in connection.execute(made.where(among(golden_cases.c.origin, origins)))
    ]
    cases += [
        {"set": row.set_name, "version": None, "id": row.id}
        for row in connection.execute(golden_drafts.select())
        if row.body.get("origin") in origins
    ]
    asked = sa.select(attempts.c.result_run_id).where(
        among(attempts.c.case_id, {each["id"] for each in cases})
    )
    rated = sa.select(feedback.c.trace_id).where(
        clearing.by_the_user(feedback), feedback.c.trace_id.is_not(None)
    )
    posted = sa.select(digests.c.day, digests.c.content).where(digests.c.posted_at.is_not(None))
    if clearing.experiment_id:
        posted = posted.where(digests.c.experiment_id == clearing.experiment_id)
    return {
        "mlflow_traces": sorted(
            {*(each.id for each in subjects), *clearing.later, *connection.scalars(rated)}
        ),
        "golden_cases": cases,
        "golden_runs": sorted(set(connection.scalars(asked))),
        "slack_digests": sorted(
            {
                str(day)
                for day, content in connection.execute(posted.execution_options(yield_per=5))
                if mentions(content, clearing)
            }
        ),
        "backups": sorted(map(str, settings.backups().glob("tracejury-*.tar.zst"))),
    }
