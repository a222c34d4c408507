"""Every place that holds text of traces or users: which rows it is in, when it is old, and how it goes.

A new column with such text belongs here. Nothing that is counted may change.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from tracejury.db.queries.calibration import ExampleState
from tracejury.db.states import Reason
from tracejury.db.tables.attempts import agent_calls, attempts, result_runs
from tracejury.db.tables.calibration import judge_examples
from tracejury.db.tables.digests import digest_dislikes, digests
from tracejury.db.tables.feedback import feedback, rated_answers, thumbs
from tracejury.db.tables.judge import judge_replies
from tracejury.db.tables.metrics import crashes, failure_events, tool_calls
from tracejury.db.tables.problems import text_vectors
from tracejury.db.tables.reviews import human_verdicts, unsaved_forms
from tracejury.db.tables.scoring import (
    experiments,
    trace_tags,
    traces,
    turns,
    verdict_history,
    verdicts,
    work,
)
from tracejury.erasure import EXPIRED, GONE, rewriting, rollups
from tracejury.erasure.rewriting import Clearing, among
from tracejury.erasure.tags import clear_tags
from tracejury.messaging.events import DigestIssued, FeedbackReceived

Which = sa.ColumnElement[bool]
# Begins the version of another program's assessment that 0.1.0 deleted in MLflow. Ours is the only copy.
_DISPLACED = "mlflow:"
# Why the judge was away quotes no trace, and the accounting of a day reports it.
QUOTING_DETAIL = traces.c.detail.is_not(None) & traces.c.reason.not_in(
    [Reason.JUDGE_UNAVAILABLE, Reason.BUDGET_SPENT]
)


@dataclass(frozen=True)
class Age:
    """Text of these experiments is old if it was stored before the cutoff."""

    cutoff: float
    experiment_ids: Collection[str]
    ownerless: bool  # and so is text of no known experiment

    def owns(self, experiment_id: sa.ColumnElement[Any]) -> Which:
        unknown = sa.func.coalesce(experiment_id, "").not_in(sa.select(experiments.c.id))
        return experiment_id.in_(self.experiment_ids) | (unknown if self.ownerless else sa.false())


@dataclass(frozen=True)
class Place:
    name: str  # under which `forget` counts its rows
    table: sa.Table
    about: Callable[[Clearing], Which]  # the rows that hold text of what is cleared
    # New values, with ... for the marker; or a function that returns how many rows it changed. None deletes.
    change: Mapping[str, Any] | Callable[[sa.Connection, Which, Clearing], int] | None
    holds_text: Which = field(default_factory=sa.true)
    expires_with_trace: bool = False
    old: Callable[[Age], Which] | None = None  # with neither of these two, it never expires
    batch: int = 200

    def clear(self, connection: sa.Connection, which: Which, clearing: Clearing) -> int:
        which &= self.holds_text
        if self.change is None:
            return connection.execute(self.table.delete().where(which)).rowcount
        if callable(self.change):
            return self.change(connection, which, clearing)
        values = {name: clearing.marker if new is ... else new for name, new in self.change.items()}
        return connection.execute(self.table.update().where(which).values(values)).rowcount


def owed(key: sa.ColumnElement[Any], *topics: str) -> Which:
    return sa.exists().where(work.c.topic.in_(topics), work.c.key == key)


def _own(trace_id: sa.ColumnElement[str]) -> Callable[[Clearing], Which]:
    return lambda clearing: among(trace_id, clearing.traces)


def _quoting(trace_id: sa.ColumnElement[str]) -> Callable[[Clearing], Which]:
    """What was said of a later turn may quote its history."""
    return lambda clearing: among(trace_id, clearing.quoting)


def _has_words(column: sa.ColumnElement[str]) -> Which:
    return column.not_in(["", *GONE])


def _of_trace(name: str, column: sa.Column[Any], holds_text: Which, new: object = None) -> Place:
    table = column.table
    trace_id = table.c.get("trace_id", table.c.get("id"))
    assert trace_id is not None
    return Place(name, table, _quoting(trace_id), {column.name: new}, holds_text, expires_with_trace=True)


def _replaced_verdicts(clearing: Clearing) -> Which:
    spared = verdict_history.c.version.startswith(_DISPLACED) if clearing.marker == EXPIRED else sa.false()
    return among(verdict_history.c.trace_id, clearing.quoting) & ~spared


def _thumb_reasons(table: sa.Table, change: Any) -> Place:
    def about(clearing: Clearing) -> Which:
        which = among(table.c.trace_id, clearing.traces) | clearing.by_the_user(table)
        return which | clearing.in_the_conversation(table) if table is feedback else which

    def old(age: Age) -> Which:
        rated = rated_answers.c.trace_id == table.c.trace_id
        return sa.and_(
            table.c.given_at < age.cutoff,
            age.owns(sa.select(rated_answers.c.experiment_id).where(rated).scalar_subquery()),
            ~sa.exists().where(rated, rated_answers.c.read_at >= age.cutoff),
            ~owed(table.c.trace_id, FeedbackReceived.topic),
        )

    name = "thumb_reasons" if table is thumbs else ""  # a thumb has a row in each, and is counted once
    return Place(name, table, about, change, _has_words(table.c.reason), old=old)


def _user_ids(table: sa.Table) -> Place:
    def rename(connection: sa.Connection, which: Which, clearing: Clearing) -> int:
        return sum(
            connection.execute(table.update().where(which, table.c.user == user).values(user=new)).rowcount
            for user, new in clearing.pseudonyms.items()
        )

    return Place("user_ids" if table is feedback else "", table, lambda each: each.by_the_user(table), rename)


def _calls(clearing: Clearing) -> Which:
    ids = agent_calls.c["scored_trace_id", "agent_trace_id", "turn_trace_id"]
    named = (among(each, clearing.traces) for each in ids)
    return sa.or_(*named, among(agent_calls.c.conversation_id, clearing.conversations))


def _old_calls(age: Age) -> Which:
    ended = (result_runs.c.finished_at < age.cutoff) & age.owns(result_runs.c.experiment_id)
    return agent_calls.c.result_run_id.in_(sa.select(result_runs.c.id).where(ended))


def _old_examples(age: Age) -> Which:
    # An adopted example is part of a scorer, and one that awaits a decision may become so.
    examples = judge_examples.c
    home = sa.select(traces.c.experiment_id).where(traces.c.id == examples.trace_id).scalar_subquery()
    discarded = (examples.state == ExampleState.DISCARDED) & examples.evidence.is_not(None)
    return discarded & (examples.proposed_at < age.cutoff) & age.owns(home)


def _old_digests(age: Age) -> Which:
    # As text, because PostgreSQL's JSON operators fail on a document with \u0000 anywhere in it.
    cleared = sa.cast(digests.c.content, sa.Text).startswith('{"expired"')
    key = digests.c.experiment_id + "/" + sa.cast(digests.c.day, sa.Text)
    due = (digests.c.issued_at < age.cutoff) & age.owns(digests.c.experiment_id)
    return due & ~cleared & ~owed(key, DigestIssued.topic)


def _vectors_of_no_text(_: Age) -> Which:
    """A dislike's reason ages by itself, and its user may take it back."""
    its_own = (thumbs.c.trace_id == text_vectors.c.trace_id) & (thumbs.c.user == text_vectors.c.user)
    return text_vectors.c.user.is_not(None) & ~sa.exists().where(its_own, _has_words(thumbs.c.reason))


_NAMES_A_TOOL = sa.exists().where(
    tool_calls.c.trace_id == failure_events.c.trace_id, tool_calls.c.tool == failure_events.c.subject
)

PLACES = (
    _of_trace("errors", traces.c.detail, QUOTING_DETAIL),
    Place("turns", turns, _own(turns.c.trace_id), None, expires_with_trace=True),
    Place("tags", trace_tags, _own(trace_tags.c.trace_id), clear_tags, expires_with_trace=True),
    Place("histories", turns, lambda each: among(turns.c.trace_id, each.later), rewriting.drop_history),
    _of_trace("errors", crashes.c.message, crashes.c.message.is_not(None)),
    _of_trace("errors", failure_events.c.subject, _has_words(failure_events.c.subject) & ~_NAMES_A_TOOL, ""),
    Place("errors", work, _quoting(work.c.key), {"error": None}, work.c.error.is_not(None)),
    _of_trace("reasons", verdicts.c.reason, _has_words(verdicts.c.reason), ...),
    # Labels are counted, so they outlive the retention period.
    *(
        Place("", each, _own(each.c.trace_id), {"label": ...}, _has_words(each.c.label))
        for each in (verdicts, verdict_history)
    ),
    _of_trace("", verdicts.c.details, verdicts.c.details.is_not(None)),
    Place(
        "reasons",
        verdict_history,
        _replaced_verdicts,
        {"reason": ...},
        _has_words(verdict_history.c.reason),
        expires_with_trace=True,
    ),
    # A reply does not say which traces it is about: identical requests share it, and hold examples.
    # So all go that are young enough to be, which costs at most asking again.
    Place(
        "judge_replies",
        judge_replies,
        lambda clearing: judge_replies.c.created_at >= clearing.first_read_at,
        None,
        old=lambda age: judge_replies.c.created_at < age.cutoff,
    ),
    _thumb_reasons(feedback, {"reason": ...}),
    _thumb_reasons(thumbs, rewriting.keep_categories),
    Place(
        "",
        text_vectors,
        lambda each: among(text_vectors.c.trace_id, each.quoting) | each.by_the_user(text_vectors),
        None,
        expires_with_trace=True,
        old=_vectors_of_no_text,
    ),
    *map(_user_ids, (feedback, thumbs, digest_dislikes)),
    Place(
        "notes",
        human_verdicts,
        _quoting(human_verdicts.c.trace_id),
        {"note": ...},
        _has_words(human_verdicts.c.note),
    ),
    Place(
        "notes",
        unsaved_forms,
        _quoting(unsaved_forms.c.subject),
        None,
        old=lambda age: (unsaved_forms.c.kept_at < age.cutoff) & age.owns(sa.null()),
    ),
    Place(
        "examples",
        judge_examples,
        _quoting(judge_examples.c.trace_id),
        rewriting.drop_examples,
        old=_old_examples,
    ),
    Place(
        "golden_answers", agent_calls, _calls, {"turn": None}, agent_calls.c.turn.is_not(None), old=_old_calls
    ),
    Place(
        "golden_answers", attempts, lambda _: sa.true(), rewriting.blank_attempts, _has_words(attempts.c.why)
    ),
    Place("", traces, _own(traces.c.id), rollups.drop, expires_with_trace=True),
    Place("digests", digests, lambda _: sa.true(), rewriting.blank_digests, old=_old_digests, batch=5),
)
