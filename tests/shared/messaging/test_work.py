from datetime import date

import pytest
import sqlalchemy as sa

from tracejury.messaging import work
from tracejury.messaging.events import TraceQueued, VerdictsStored
from tracejury.messaging.work import Priority

A, B, C = (TraceQueued(day=date(2026, 10, 26), trace_id=name) for name in "abc")


@pytest.fixture
def connection(db):
    with db.write() as connection:
        yield connection


def test_a_row_has_one_holder_until_its_lease_ends(connection):
    work.add(connection, [A])
    dead = work.claim(connection, A, "dead", seconds=-1)
    heir = work.claim(connection, A, "heir")
    assert work.claim(connection, A, "third") is None
    assert not dead.finish(connection)
    assert heir.attempts == 2
    assert heir.finish(connection)
    assert work.claim(connection, A, "late") is None


def test_an_event_added_while_it_is_handled_is_handled_once_more_but_not_at_once(connection):
    work.add(connection, [A])
    job = work.claim(connection, A, "first")
    work.add(connection, [A])
    assert work.claim(connection, A, "second") is None
    assert not job.finish(connection)
    assert work.unpublished(connection, 10) == [("traces", "a")]
    assert work.claim(connection, A, "second").finish(connection)


def test_only_a_failure_counts_as_an_attempt(connection):
    work.add(connection, [A])
    work.claim(connection, A, "1").postpone(connection)
    work.claim(connection, A, "2").postpone(connection, 0, "broke")
    job = work.claim(connection, A, "3")
    assert (job.attempts, job.error) == (2, "broke")
    job.postpone(connection, 60)
    assert work.claim(connection, A, "4") is None
    assert work.unpublished(connection, 10) == []


def publish(connection):
    work.take_for_publishing(connection, work.unpublished(connection, 10))


def test_a_backfills_message_is_used_for_more_urgent_work_once_that_has_been_published(connection):
    work.add(connection, [A], Priority.BACKFILL)
    work.add(connection, [B], Priority.NORMAL)
    work.add(connection, [C], Priority.URGENT)
    unheard_of = work.claim(connection, A, "0")
    unheard_of.postpone(connection)
    publish(connection)
    assert [unheard_of.event, *(work.claim(connection, A, lease).event for lease in "123")] == [A, C, B, A]
    assert work.claim(connection, C, "4") is None


def test_a_claim_that_is_repeated_after_a_lost_reply_finishes_only_the_row_that_it_returns(connection):
    work.add(connection, [A], Priority.BACKFILL)
    work.add(connection, [B], Priority.URGENT)
    publish(connection)
    lost = work.claim(connection, A, "lease", seconds=60)
    assert work.claim(connection, A, "lease").finish(connection)
    work.renew(connection, ["lease"], -1)
    assert work.claim(connection, lost.event, "heir").event == B


def test_rows_go_out_once_by_priority_and_then_in_the_order_given(connection):
    work.add(connection, [C, A])
    work.add(connection, [B], Priority.URGENT)
    keys = work.unpublished(connection, 10)
    assert [event["trace_id"] for _, event in work.take_for_publishing(connection, keys)] == ["b", "c", "a"]
    assert work.take_for_publishing(connection, keys) == []


def test_a_lease_reads_few_rows_of_a_backlog_that_the_statistics_do_not_know(connection):
    if connection.dialect.name != "postgresql":
        pytest.skip("SQLite keeps no statistics")
    work.add(connection, [VerdictsStored(day=A.day, trace_id=str(each)) for each in range(300)])
    connection.exec_driver_sql("ANALYZE work")
    backlog = [TraceQueued(day=A.day, trace_id=str(each)) for each in range(2000)]
    work.add(connection, backlog)
    read = sa.text("SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'work'")
    before = connection.scalar(read)
    assert work.claim(connection, backlog[1000], "lease").finish(connection)
    work.add(connection, [A], Priority.URGENT)
    work.take_for_publishing(connection, [(A.topic, A.key)])
    assert work.claim(connection, backlog[1001], "other").event == A
    assert connection.scalar(read) - before < 20
