import time
from datetime import date
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sa

from tests.support.browser import TOKEN, signed_in
from tests.support.record import DAY, Record
from tests.support.runtime import rows, runtime_for, unconnected
from tests.support.tags import tagged
from tests.support.traces import log_turn
from tracejury.days import bounds_ms
from tracejury.db.queries import verdicts
from tracejury.db.tables import metadata, scoring
from tracejury.db.tables.attempts import agent_calls, result_runs
from tracejury.db.tables.calibration import judge_examples
from tracejury.db.tables.digests import digests
from tracejury.db.tables.feedback import feedback, thumbs
from tracejury.db.tables.judge import judge_replies
from tracejury.db.tables.reviews import human_verdicts
from tracejury.erasure import EXPIRED, retention
from tracejury.erasure.retention import expire_text
from tracejury.errors import BadInput
from tracejury.messaging import work
from tracejury.messaging.events import VerdictsStored
from tracejury.settings import load_settings
from tracejury.tracking.trace import Experiment, TraceInfo
from tracejury_cli.commands.review import open_review
from tracejury_cli.scoring_days import score_days
from tracejury_feedback.assessments import mirror_changes
from tracejury_feedback.catch_up import catch_up
from tracejury_feedback.inbox import Inbox
from tracejury_feedback.statements import Origin, Statement
from tracejury_feedback.submission import Submission
from tracejury_fetcher.app import DayOrder
from tracejury_reporter.delivery import editions
from tracejury_reporter.digest.markdown import to_markdown
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.explanation import explain
from tracejury_reporter.summary import day_summary
from tracejury_scorer.app import scorer_service
from tracejury_scorer.writeback.changes import changes_for

WORDS = "비밀스러운말"


def days_later(days):
    return lambda: time.time() + days * 24 * 3600


def holding_the_words(db):
    return {table.name for table in metadata.sorted_tables if WORDS in str([*map(tuple, rows(db, table))])}


def golden_call(connection, name, trace_id, finished_at):
    run = {"variant": "v", "repeats": 1, "trigger": "manual", "run_kind": "manual", "created_at": 0}
    connection.execute(result_runs.insert().values(id=name, finished_at=finished_at, **run))
    call = {"conversation_id": "c", "turn_number": 1, "question": "q", "expectations": {}, "started_ms": 0}
    kept = {"turn": {"answer": WORDS}, "scored_trace_id": trace_id}
    connection.execute(agent_calls.insert().values(id=name, result_run_id=name, **call, **kept))


def example(connection, state, at):
    said = {"trace_id": "tr-1", "scorer": "compliance", "passed": True, "proposed_by": "r", "proposed_at": at}
    connection.execute(judge_examples.insert().values(state=state, evidence={"answer": WORDS}, **said))


async def test_old_text_goes_from_everywhere_but_reviews_and_all_figures_stay(db):
    record, now = Record(db), time.time()
    record.answers(retention.BATCH + 1, WORDS)
    bad = record.disliked(WORDS, WORDS, numeric_grounding="failed", latency_ms=900)
    replaced = record.answer(WORDS, row={"state": "failed", "reason": "verdict_errored", "detail": WORDS})
    record.fetched()
    with db.write() as connection:
        connection.execute(
            scoring.verdicts.update().values(reason=WORDS, details={"a": WORDS}, scored_at=now)
        )
        verdicts.retract(connection, replaced)
        connection.execute(judge_replies.insert().values(key="k", reply={"why": WORDS}, created_at=now))
        said = {"origin": "api", "user": "u", "liked": False, "given_at": now, "state": "matched"}
        connection.execute(feedback.insert().values(id="f", trace_id=bad, reason=WORDS, **said))
        noted = {"scorer": "compliance", "reviewer": "r", "passed": True, "given_at": 0}
        connection.execute(human_verdicts.insert().values(trace_id=bad, note=WORDS, **noted))
        example(connection, "discarded", now)
        golden_call(connection, "ended", None, now)
    editions.issue(db, record.scope(), DAY)
    with db.write() as connection:
        connection.execute(scoring.work.delete())
    before = record.digest()
    assert len(holding_the_words(db)) == 11

    later = days_later(91)
    assert await expire_text(unconnected(db, retention_days=0), later) == 0
    assert await expire_text(unconnected(db), later) > retention.BATCH
    assert holding_the_words(db) == {"human_verdicts"}
    assert await expire_text(unconnected(db), later) == 0

    after = record.digest()
    for figure in ("accounting", "scorers", "usage", "likes", "dislike_count"):
        assert getattr(after, figure) == getattr(before, figure)
    stored = record.read(editions.content, record.read(editions.latest, record.experiment.id, DAY))
    assert (stored.scorers, stored.dislikes[0].question) == (before.scorers, EXPIRED)
    assert record.scope().categories.suggest(EXPIRED, []) == "other"
    for digest in (after, stored):
        assert EXPIRED.strip("[]") in to_markdown(outline(digest, "en"))
    assert record.read(explain, load_settings(), bad)["question"] is None
    assert record.read(day_summary, record.experiment, DAY).worst[0].reasons == {"numeric_grounding": EXPIRED}


async def test_the_only_copy_of_another_programs_assessment_never_expires(db):
    trace_id = Record(db).answer()
    with db.write() as connection:
        verdicts.retract(connection, trace_id)
        theirs = scoring.verdict_history.update().filter_by(scorer="relevance_to_query")
        connection.execute(theirs.values(version="mlflow:a-1", reason=WORDS))
    await expire_text(unconnected(db), days_later(91))
    assert {row.reason for row in rows(db, scoring.verdict_history)} == {WORDS, EXPIRED}


async def test_text_stays_while_it_is_young_or_work_still_needs_it(db):
    record, now = Record(db), time.time()
    old = date(2020, 1, 1)
    gone, scored_late, unwritten, ungraded = record.answers(4, day=old)
    record.thumbs([gone], False, WORDS, old)
    with db.write() as connection:
        connection.execute(scoring.verdicts.update().filter_by(trace_id=scored_late).values(scored_at=now))
        work.add(connection, [VerdictsStored(day=old, trace_id=unwritten)])
        example(connection, "adopted", 0)
        golden_call(connection, "interrupted", ungraded, None)
    editions.issue(db, record.scope(), old)
    with db.write() as connection:
        connection.execute(digests.update().values(issued_at=0))  # and its delivery is still owed
    await expire_text(unconnected(db), days_later(89))
    assert {row.trace_id for row in rows(db, scoring.turns)} == {scored_late, unwritten, ungraded}
    assert holding_the_words(db) == {thumbs.name, agent_calls.name, digests.name, judge_examples.name}


async def test_run_expires_text_and_then_scores_nothing_again_and_leaves_mlflow_its_rationales(
    sqlite, nats, store, experiment
):
    day = date(2020, 1, 1)
    trace_id = log_turn(
        store, experiment, bounds_ms(day, ZoneInfo("Asia/Seoul"))[0], answer="99,000원입니다."
    )
    async with runtime_for(sqlite, nats, store, experiment=experiment.name) as runtime:
        (first,) = await score_days(runtime, DayOrder(day))
        with sqlite.write() as connection:
            connection.execute(scoring.traces.update().values(first_seen_at=0))
            connection.execute(scoring.verdicts.update().values(scored_at=0))
        await score_days(runtime, DayOrder(day))
        assert rows(sqlite, scoring.turns) == []
        (again,) = await score_days(runtime, DayOrder(day))
        assert "expire old text" in [each.name for each in scorer_service(runtime)._timers]
    assert (again.run_id, again.accounting.scored) == (None, 0)
    with sqlite.read() as connection:
        scores = verdicts.current(connection, trace_id)
        assert EXPIRED in connection.scalars(sa.select(scoring.verdicts.c.reason)).all()
    info = store.info(trace_id)
    assert changes_for(info, scores, first.run_id).update == []
    moved = {each.name: each.rationale for each in changes_for(info, scores, "a later run").update}
    assert "99,000" in moved["numeric_grounding"]


async def test_one_projects_period_does_not_expire_anothers_text(db):
    projects = {"mine": None, "longer": 365, "for good": 0, "shorter": 30, "not said": None}
    for number, (name, days) in enumerate(projects.items()):
        record = Record(db, Experiment(str(number), name, 1, None))
        record.disliked(name, name)
        record.fetched()
        theirs = (
            scoring.experiments.update().filter_by(name=name).values(project="/other", retention_days=days)
        )
        record.write(lambda connection, change: connection.execute(change), theirs)
    runtime = unconnected(db, experiment="mine")
    for days, kept in ((200, {"longer", "for good", "not said"}), (400, {"for good", "not said"})):
        await expire_text(runtime, days_later(days))
        assert {row.question for row in rows(db, scoring.turns)} == kept
        assert {row.reason for row in rows(db, thumbs)} == {EXPIRED, *kept}


async def test_an_expired_dislike_keeps_its_category_says_so_and_is_read_again(db, nats, store, experiment):
    record, day = Record(db, experiment), date(2020, 1, 1)
    at = bounds_ms(day, ZoneInfo("Asia/Seoul"))[0]
    trace_id = log_turn(store, experiment, at, question=WORDS, answer="99,000원입니다.")
    async with runtime_for(db, nats, store, experiment=experiment.name) as runtime:
        await score_days(runtime, DayOrder(day))
        await Inbox(runtime).accept(Submission(trace_id=trace_id, liked=False, user="u", reason="too long"))
        await catch_up(runtime, experiment, day)
        (before,) = record.digest(day).dislikes
        await expire_text(runtime, days_later(91))
        (expired,) = record.digest(day).dislikes
        assert (expired.category, expired.reason, expired.text_gone) == ("readability", EXPIRED, "expired")
        assert "question expired" in to_markdown(outline(record.digest(day), "en"))
        entry = open_review().item(trace_id).entry
        assert (entry.category, entry.text_gone) == ("readability", "expired")

        with db.write() as connection:
            connection.execute(scoring.traces.update().values(first_seen_at=0))
            connection.execute(scoring.verdicts.update().values(scored_at=0))
        client = signed_in(db, store=store)
        assert "Read it again from MLflow" in client.get(f"/review/{trace_id}").text
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        assert WORDS in client.post(f"/review/{trace_id}", data={"action": "reread"}).text
        await expire_text(runtime)
    assert record.digest(day).dislikes == [before]


def test_an_expired_reason_leaves_the_thumb_in_mlflow_as_it_is():
    def changes(reason, *present):
        info = TraceInfo("tr-1", "7", 0, "OK", assessments=present)
        return mirror_changes(info, [Statement("1", Origin.API, "kim", False, reason, 0)])

    mirror = changes(WORDS).add[0]
    assert not changes(EXPIRED, mirror)
    assert changes(EXPIRED).add[0].rationale is None


def test_a_retention_shorter_than_a_digest_looks_back_is_refused():
    with pytest.raises(BadInput, match="30 days or more"):
        load_settings(retention_days=7)


async def test_the_work_done_under_the_write_lock_does_not_grow_with_the_day(sqlite):
    """In steps of SQLite's virtual machine. All traces are one user's, so their tag is rare."""
    record, steps = Record(sqlite), []

    def note(_connection, cursor, statement, *_):
        def count():
            steps[-1] += 1

        if statement.startswith("BEGIN"):
            steps.append(0)
            cursor.connection.set_progress_handler(count if "IMMEDIATE" in statement else None, 100)

    async def longest_write(others):
        young = record.answers(others, row={"first_seen_at": days_later(400)()})
        tagged(record, [*record.answers(5), *young], user="one", plan="basic")
        sa.event.listen(sqlite.engine, "before_cursor_execute", note)
        assert await expire_text(unconnected(sqlite), days_later(400)) == 5
        sa.event.remove(sqlite.engine, "before_cursor_execute", note)
        return max(steps)

    assert await longest_write(1) * 1.5 > await longest_write(300)
