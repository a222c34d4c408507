"""A marker is planted through the real flow, and then searched for in every table and in SQLite's files."""

import asyncio
import json
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
import sqlalchemy as sa

from tests.support import judge as says
from tests.support.record import EXPERIMENT, Record
from tests.support.runtime import eventually, rows, runtime_for, unconnected
from tests.support.traces import log_raw, log_turn, log_turns, span
from tracejury.days import bounds_ms, today
from tracejury.db.tables import metadata, scoring
from tracejury.db.tables.attempts import agent_calls, attempts, result_runs
from tracejury.db.tables.feedback import feedback, thumbs
from tracejury.db.tables.reviews import unsaved_forms
from tracejury.erasure import ERASED, marks
from tracejury.erasure.forget import forget
from tracejury.erasure.rereading import read_again
from tracejury.erasure.stream import remove_digests
from tracejury.errors import BadInput
from tracejury.messaging.bus import STREAM
from tracejury.settings import load_settings
from tracejury.tracking.trace import Assessment
from tracejury.turn import Message
from tracejury_cli.commands.review import open_review
from tracejury_cli.reviewing import replayed
from tracejury_cli.scoring_days import score_days
from tracejury_feedback.catch_up import catch_up
from tracejury_feedback.inbox import Inbox
from tracejury_feedback.submission import Submission
from tracejury_fetcher.app import DayOrder
from tracejury_reporter.delivery import by_hand

MARKER, USER, OTHER = "zebracorn", "u-wombat", "another user's words"
ZONE = load_settings().zone
DAY = today(ZONE) - timedelta(days=1)
AT = bounds_ms(DAY, ZONE)[0]
FIRST = {"question": f"What of {MARKER}?", "answer": f"The {MARKER} is at 99,000 won."}
HISTORY = (
    Message(role="user", content=FIRST["question"]),
    Message(role="assistant", content=FIRST["answer"]),
)


def tables_with(db, text):
    return {table.name for table in metadata.sorted_tables if text in str([*map(tuple, rows(db, table))])}


def in_files(db, text):
    files = load_settings().home.glob("tracejury.db*") if db.is_sqlite else ()
    return [each.name for each in files if text.encode() in each.read_bytes()]


def quoting(request):
    return says.no(f"It says: {json.dumps(request.evidence, ensure_ascii=False)[:1500]}")


def forgetting(runtime, what, value, **options):
    return forget(runtime.db, runtime.settings, runtime.masker, what, value, **options)


def figures(record):
    digest = record.digest(DAY)
    filed = sorted(each.category for each in digest.dislikes)
    return digest.accounting, digest.scorers, digest.usage, digest.likes, digest.crash_counts, filed


async def send(runtime, trace_id, user, reason):
    await Inbox(runtime).accept(Submission(trace_id=trace_id, liked=False, user=user, reason=reason))


@pytest.mark.parametrize("what", ["user", "conversation"])
async def test_the_text_goes_from_every_place_and_does_not_come_back(
    db, nats, store, experiment, judge, what
):
    record, judge.script = Record(db, experiment), quoting
    theirs = {"conversation_id": "c-1", "tags": {"user_id": USER, "search": MARKER}}
    first = log_turn(
        store, experiment, AT, tools=[("find", {"q": MARKER}, {"error": MARKER})], **FIRST, **theirs
    )
    second = log_turn(store, experiment, AT + 1, history=HISTORY, **theirs)
    asked = {"messages": [{"role": "user", "content": MARKER}]}
    names = {"session.id": "c-1", "user.id": USER}
    crashed = log_raw(
        store, experiment, [span("agent", None, "AGENT", asked, None, AT + 2, error=MARKER, **names)]
    )
    other = log_turn(store, experiment, AT + 3, question=OTHER, tags={"user_id": "u-2"})
    store.add_assessment(second, Assessment(f"a-{second}", "user_feedback", False, MARKER, "HUMAN", USER))
    async with runtime_for(db, nats, store, experiment=experiment.name) as runtime:
        await send(runtime, first, USER, f"{MARKER}: too long")
        await send(runtime, other, "u-2", OTHER)
        for force in (False, True):
            await score_days(runtime, DayOrder(DAY, force))
        await catch_up(runtime, experiment, DAY)
        await by_hand.send(runtime, record.scope(), DAY)
        review = open_review("dana")
        review.judge(first, "relevance_to_query", False, f"{MARKER} is fine")
        number = review.propose(first, "relevance_to_query")
        await replayed(runtime, number, first)
        review.decide_example(number, adopting=True)
        review.decide("accept", first, None, cells={"expected_answer": "71,500"})
        form = {"subject": first, "reviewer": "dana", "content": {"note": MARKER}, "kept_at": 0}
        record.write(lambda connection: connection.execute(unsaved_forms.insert(), form))
        planted, before = tables_with(db, MARKER), figures(record)
        assert planted >= {"turns", "verdicts", "verdict_history", "judge_replies", "feedback", "thumbs"}
        assert "trace_tags" in planted
        assert planted >= {"digests", "crashes", "human_verdicts", "judge_examples", "golden_drafts"}

        value = {"user": USER, "conversation": "c-1"}[what]
        preview = forgetting(runtime, what, value, dry_run=True)
        assert await remove_digests(runtime.bus, preview.clearing, dry_run=True) == 1
        assert (tables_with(db, MARKER), tables_with(db, ERASED)) == (planted, set())
        done = forgetting(runtime, what, value)
        assert (done.erased, done.unfinished) == (preview.erased, [])
        assert set(done.not_reached["mlflow_traces"]) == {first, second, crashed}
        assert [each["version"] for each in done.not_reached["golden_cases"]] == [None]
        assert tables_with(db, MARKER) == {"golden_drafts"}
        assert await remove_digests(runtime.bus, done.clearing) == 1
        info = await runtime.bus.jetstream.stream_info(STREAM.name, "digests.*")
        assert not info.state.subjects
        review.decide("turn_down", first, None)
        assert not any(forgetting(runtime, what, value).erased.values())
        assert (in_files(db, MARKER), figures(record)) == ([], before)

        unfetched = log_turn(store, experiment, AT + 4, **FIRST, **theirs)
        for each in (first, second):  # so that the next scan reads their thumbs again
            store.add_assessment(each, Assessment(f"b-{each}", "user_feedback", False, MARKER, "HUMAN", USER))
        judge.reset()
        (again,) = await score_days(runtime, DayOrder(DAY, force=True))
        await catch_up(runtime, experiment, DAY)
        with pytest.raises(BadInput, match="was erased"):
            read_again(db, store, runtime.settings, runtime.masker, first)
    assert (again.accounting.scored, again.accounting.skipped["forgotten"]) == (1, 4)
    assert (tables_with(db, MARKER), in_files(db, MARKER)) == (set(), [])
    assert not any(MARKER in each.text for each in judge.requests)
    assert rows(db, scoring.traces, scoring.traces.c.id == unfetched)[0].reason == "forgotten"
    assert sorted(row.reason for row in rows(db, thumbs)) == [ERASED, ERASED, OTHER]
    assert {"turns", "digests"} <= tables_with(db, OTHER)
    assert bool(tables_with(db, USER)) == (what != "user")
    assert any(
        MARKER in (each.rationale or "")
        for each in store.info(first).assessments
        if each.name == "compliance"
    )


@pytest.mark.parametrize("conversation", ["c-2", None])
async def test_a_later_turn_loses_its_history_for_good_and_keeps_its_own_words(
    sqlite, nats, store, experiment, conversation
):
    first = log_turn(store, experiment, AT, conversation_id=conversation, **FIRST)
    later = log_turn(store, experiment, AT + 1, question=OTHER, history=HISTORY, conversation_id=conversation)
    unrelated = (Message(role="user", content="Hello"), Message(role="assistant", content="Hi"))
    log_turn(store, experiment, AT + 2, history=unrelated)
    async with runtime_for(sqlite, nats, store, experiment=experiment.name) as runtime:
        await score_days(runtime, DayOrder(DAY))
        assert forgetting(runtime, "trace", first).clearing.later == {later}
        assert in_files(sqlite, MARKER) == []
        await score_days(runtime, DayOrder(DAY, force=True))
    assert in_files(sqlite, MARKER) == []
    assert "turns" in tables_with(sqlite, OTHER) & tables_with(sqlite, "Hello")


async def test_a_trace_that_is_being_judged_stores_nothing(db, nats, store, experiment, judge):
    forgotten = threading.Event()
    judge.script = lambda request: forgotten.wait(30) and quoting(request)
    log_turn(store, experiment, AT, tags={"user_id": USER}, **FIRST)
    async with runtime_for(db, nats, store, experiment=experiment.name) as runtime:
        scoring_it = asyncio.create_task(score_days(runtime, DayOrder(DAY)))
        await eventually(lambda: judge.calls or judge.in_flight or judge.requests)
        await asyncio.to_thread(forgetting, runtime, "user", USER)
        forgotten.set()
        (summary,) = await scoring_it
    assert summary.accounting.skipped == {"forgotten": 1}
    assert (tables_with(db, MARKER), in_files(db, MARKER)) == (set(), [])


async def test_a_user_whom_we_did_not_store_is_found_in_mlflow_and_by_their_thumbs(
    db, nats, store, experiment, monkeypatch
):
    email, said = "Kim.O'Hara@corp.kr", [{"role": "user", "content": MARKER}]
    answer = [{"role": "assistant", "content": "Yes."}]
    in_span = log_raw(store, experiment, [span("agent", None, "AGENT", said, answer, AT, user_id=email)])
    tagged = log_turn(store, experiment, AT, tags={"user_id": email.lower()}, **FIRST)
    rated, beside = log_turns(store, experiment, [AT, AT + 1], conversation_id="c-3", **FIRST)
    anothers = log_turn(store, experiment, AT, question=OTHER, tags={"user_id": "lee@corp.kr"})
    async with runtime_for(db, nats, store, experiment=experiment.name) as runtime:
        for each in (rated, anothers):
            await send(runtime, each, email, MARKER)
        await score_days(runtime, DayOrder(DAY))
        await catch_up(runtime, experiment, DAY)
        with db.write() as connection:  # as 0.1.0 left them
            connection.execute(scoring.traces.update().values(user_hash=None))
        with monkeypatch.context() as alone:
            alone.delenv("MLFLOW_TRACKING_URI")
            assert "could not be asked" in forgetting(runtime, "user", email, dry_run=True).unfinished[0]
        done = forgetting(runtime, "user", email)
    assert (done.clearing.traces, done.unfinished) == ({in_span, tagged, rated, beside}, [])
    assert (tables_with(db, MARKER), tables_with(db, OTHER)) == (set(), {"turns"})


async def test_a_trace_that_mlflow_no_longer_has_loses_its_text_at_the_next_fetch(
    db, nats, store, experiment
):
    record, deleted = Record(db, experiment), log_turn(store, experiment, AT, **FIRST)
    log_turn(store, experiment, AT, question=OTHER)
    async with runtime_for(db, nats, store, experiment=experiment.name) as runtime:
        await send(runtime, deleted, USER, MARKER)
        await score_days(runtime, DayOrder(DAY))
        await catch_up(runtime, experiment, DAY)
        before = figures(record)
        store.client.delete_traces(experiment.id, trace_ids=[deleted])
        await score_days(runtime, DayOrder(DAY))
    assert (tables_with(db, MARKER), in_files(db, MARKER), figures(record)) == (set(), [], before)
    assert (tables_with(db, OTHER), record.digest(DAY).dislikes[0].text_gone) == ({"turns"}, "erased")


@pytest.mark.parametrize("what", ["user", "conversation", "trace"])
def test_forgetting_in_one_experiment_spares_the_same_id_in_another(db, what):
    places = {MARKER: Record(db), OTHER: Record(db, replace(EXPERIMENT, id="8", name="support"))}
    row = {"conversation_id": "c-1", "user_hash": marks.pseudonym(USER)}
    said = {"origin": "api", "state": "matched", "conversation_id": "c-1", "user": USER, "given_at": 0}
    for text, record in places.items():
        (trace_id,) = record.thumbs([record.answer(text, row=row)], False, text, user=USER)
        with db.write() as connection:
            connection.execute(feedback.insert().values(id=trace_id, trace_id=trace_id, reason=text, **said))
    value = {"user": USER, "conversation": "c-1", "trace": trace_id}[what]
    forgetting(unconnected(db), what, value, experiment=EXPERIMENT.name)
    assert tables_with(db, OTHER) == {"turns", "thumbs", "feedback"}
    assert tables_with(db, MARKER) == (tables_with(db, OTHER) if what == "trace" else set())
    with db.read() as connection:
        assert trace_id not in marks.forgotten_traces(connection, [trace_id])


def test_a_golden_attempt_that_took_the_trace_loses_the_answer_and_keeps_its_result(db):
    trace_id = Record(db).answer()
    run = {"variant": "v", "repeats": 1, "trigger": "manual", "run_kind": "manual", "created_at": 0}
    call = {"conversation_id": "c", "turn_number": 1, "question": "q", "expectations": {}, "started_ms": 0}
    made = {"result_run_id": "r", "trial": 1, "success": False, "agent_failed": False, "open_ended": False}
    with db.write() as connection:
        connection.execute(result_runs.insert().values(id="r", **run))
        kept = {"turn": {"answer": MARKER}, "scored_trace_id": trace_id}
        connection.execute(agent_calls.insert().values(id="1", result_run_id="r", **call, **kept))
        for why, trace_ids in ((MARKER, [trace_id]), (OTHER, None)):
            connection.execute(
                attempts.insert().values(case_id=why[:3], why=why, trace_ids=trace_ids, **made)
            )
    forgetting(unconnected(db), "trace", trace_id)
    assert tables_with(db, MARKER) == set()
    assert {(row.why, row.success) for row in rows(db, attempts)} == {(ERASED, False), (OTHER, False)}


def test_the_command_empties_free_pages_that_were_not_overwritten(sqlite, cli):
    trace_id = Record(sqlite).disliked(MARKER * 2000, MARKER)
    with closing(sqlite3.connect(sqlite.url.database, isolation_level=None)) as old:
        old.execute("PRAGMA secure_delete = OFF")
        old.execute("UPDATE turns SET question = 'short'")
    assert "exactly one" in cli("forget", "--user", "u", "--trace", trace_id, code=2).stderr
    assert "1  reasons of thumbs" in cli("forget", "--trace", trace_id, "--dry-run").stdout
    assert in_files(sqlite, MARKER * 2)
    told = json.loads(cli("forget", "--trace", trace_id, "--json").stdout)
    assert (told["traces"], told["erased"]["turns"], in_files(sqlite, MARKER)) == ([trace_id], 1, [])


# Columns whose text `PLACES` takes away, and those whose text `forget` lists as out of reach.
REACHED = """traces.detail turns.question turns.answer turns.context crashes.message failure_events.subject
    work.error verdicts.reason verdicts.details verdict_history.reason judge_replies.reply feedback.reason
    thumbs.reason feedback.user thumbs.user digest_dislikes.user human_verdicts.note unsaved_forms.content
    judge_examples.note judge_examples.cause judge_examples.evidence agent_calls.turn attempts.why
    text_vectors.user
    digests.content verdicts.label verdict_history.label trace_tags.value"""
LISTED = """golden_cases.question golden_cases.expectations golden_drafts.body agent_calls.question
    agent_calls.expectations"""
# Columns, some in any table, that hold ids, states, settings or the team's own words.
NO_USERS_TEXT = """category fingerprint id judge_model key kind name origin owner project reviewer rules
    scorer set_name state status traffic trigger attempts.trace_ids crashes.error_type
    alerts.signals alerts.slack_error
    crashes.step crashes.step_kind day_figures.figures day_figures.stream
    declarations.hypothesis declarations.spec declarations.target digests.slack
    digests.slack_error experiments.timezone experiments.ui_url failure_events.failure_class
    failure_events.rule feedback.cause feedback.experiment feedback.searched_on
    golden_cases.conversation golden_cases.grader golden_versions.file
    human_verdicts.scorer_status judge_examples.replay judge_limits.judge judge_spend.model
    ledger.author ledger.comparison ledger.decision ledger.hypothesis ledger.run_a
    ledger.run_b price_snapshots.models result_runs.command result_runs.holder
    result_runs.must_pass result_runs.run_kind result_runs.scorer_versions
    result_runs.unchecked result_runs.variant runs.holder runs.left_out runs.redo
    tool_calls.tool traces.reason traces.source_state unsaved_forms.subject work.event
    work.lease work.topic cursors.looked_back cursors.holder listings.redo listings.seen listings.left_out"""


def test_every_text_column_is_reached_or_listed_or_holds_nothing_of_a_user():
    texts = [
        column
        for table in metadata.sorted_tables
        for column in table.c
        if isinstance(getattr(column.type, "impl", column.type), sa.Text | sa.JSON)
        and not column.name.endswith(("_id", "_by", "_hash", "version"))
    ]
    decided = {*REACHED.split(), *LISTED.split(), *NO_USERS_TEXT.split()}
    undecided = [str(each) for each in texts if not {str(each), each.name} & decided]
    assert not undecided, "Add these to tracejury.erasure.places, or say above that they need no place."
