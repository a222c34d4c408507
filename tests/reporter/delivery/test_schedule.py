"""Which digests are issued when. The clock is an argument, so days pass at once."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from tests.support.record import DAY
from tests.support.runtime import rows
from tracejury.db.queries import conversations
from tracejury.db.tables.digests import digests
from tracejury.db.tables.scoring import listings
from tracejury.messaging.events import ConversationPaused
from tracejury.service.runtime import Runtime
from tracejury_reporter.delivery.editions import issue
from tracejury_reporter.delivery.schedule import issue_due

PENDING = {"state": "queued"}


def on(days):
    return DAY + timedelta(days=days)


def at(days, hour):
    return datetime.combine(on(days), time(hour), ZoneInfo("Asia/Seoul")).timestamp()


def issued(record, days, hour, experiment="advisor", **settings):
    """Lets a reporter look at that time. Returns all editions so far, with days counted from DAY."""
    scope = record.scope(experiment=experiment, **settings)
    issue_due(Runtime(scope.settings, record.db, None, None, scope.masker), at(days, hour))
    found = sorted(rows(record.db, digests), key=lambda row: row.issued_at)
    return [((row.day - DAY).days, "final" if row.final else "partial") for row in found]


def late(record, day):
    return [each.trace_id for each in record.digest(day).dislikes if each.late]


def test_the_digest_waits_for_a_full_fetch_with_nothing_pending(record):
    record.answer()
    record.fetched(complete=False)
    assert issued(record, 1, 1) == []
    record.answer(row=PENDING)
    record.fetched(at=at(1, 2))
    assert issued(record, 1, 3) == []
    record.all_scored()
    assert issued(record, 1, 4) == issued(record, 1, 10) == [(0, "final")]


def test_the_digest_waits_for_a_listing_that_has_not_ended(record):
    record.answer()
    record.fetched(at=at(1, 2))
    asked = {"experiment_id": record.experiment.id, "day": DAY, "setup_id": "", "redo": "all"}
    place = {"started_at": 0, "moved_at": 0, "reached_ms": 0, "seen": [], "queued": 0, "left_out": {}}
    record.write(lambda connection: connection.execute(listings.insert().values(id="a", **asked, **place)))
    assert issued(record, 1, 3) == []
    record.write(lambda connection: connection.execute(listings.delete()))
    assert issued(record, 1, 4) == [(0, "final")]


def test_the_digest_waits_for_a_conversation_only_if_it_is_due_in_time(record):
    paused = ConversationPaused(day=DAY, trace_id=record.answer())
    record.fetched(at=at(1, 0))
    record.write(lambda connection: conversations.owe(connection, paused, 1, at(1, 2)))
    assert issued(record, 1, 1) == issued(record, 1, 3) == []
    record.write(lambda connection: conversations.owe(connection, paused, 1, at(1, 23)))
    assert issued(record, 1, 4) == [(0, "final")]


def test_a_conversation_that_is_never_judged_holds_the_digest_until_its_deadline(record):
    paused = ConversationPaused(day=DAY, trace_id=record.answer())
    record.fetched(at=at(1, 0))
    record.write(lambda connection: conversations.owe(connection, paused, 1, at(1, 1)))
    assert (issued(record, 1, 8), issued(record, 1, 9)) == ([], [(0, "final")])


def test_at_the_deadline_one_partial_goes_out_and_then_one_final(record):
    record.answer(row=PENDING)
    record.fetched(at=at(1, 1))
    assert issued(record, 1, 6, digest_deadline="07:00") == []
    assert issued(record, 1, 7, digest_deadline="07:00") == issued(record, 1, 10) == [(0, "partial")]
    record.all_scored()
    assert issued(record, 1, 11) == [(0, "partial"), (0, "final")]
    record.answer(row=PENDING)
    assert issued(record, 1, 12) == [(0, "partial"), (0, "final")]


def test_a_fetch_that_never_ran_is_reported_at_the_deadline(record):
    assert issued(record, 0, 15) == issued(record, 1, 8) == []
    assert issued(record, 1, 9) == [(0, "partial")]
    assert rows(record.db, digests)[0].content["fetch"] == "none"


def test_digests_owed_through_an_outage_are_sent_and_a_backfill_is_not(record):
    assert issued(record, 1, 0) == []
    for days in (-3, -1, 0, 1, 2):
        record.fetched(on(days), at=at(3, 1))
    assert issued(record, 3, 2) == [(0, "final"), (1, "final"), (2, "final")]


def test_a_first_start_after_the_deadline_raises_no_alarm(record):
    record.answer(row=PENDING)
    assert issued(record, 1, 15) == []
    record.fetched(at=at(1, 16))
    assert issued(record, 1, 16) == []
    assert issued(record, 1, 17) == [(0, "partial")]


def test_the_day_before_the_first_start_is_a_backfill_once_it_is_no_longer_yesterday(record):
    assert issued(record, 1, 15) == []
    record.fetched(at=at(2, 1))
    assert issued(record, 2, 2) == []


def test_without_a_named_experiment_only_a_full_fetch_of_yesterday_signs_one_up(record):
    record.fetched(complete=False)
    record.fetched(on(-5))
    assert issued(record, 1, 1, None) == issued(record, 1, 10, None) == []
    record.fetched(at=at(1, 11))
    assert issued(record, 1, 11, None) == [(0, "final")]
    assert issued(record, 2, 9, None) == [(0, "final"), (1, "partial")]


def test_a_late_dislike_is_carried_once_by_the_next_digest_whichever_replica_issues_it(either):
    for days in range(4):
        either.fetched(on(days))
    either.disliked()
    answer, scope = either.answer(), either.scope()
    issue(either.db, scope, DAY)
    either.thumbs([answer], False, given_at=1)  # its own time does not matter, only that no digest had it
    assert late(either, on(1)) == [answer]
    with ThreadPoolExecutor(4) as replicas:
        assert sum(replicas.map(lambda days: issue(either.db, scope, on(days)), (1, 2, 1, 2))) == 2
    carried = [
        each["trace_id"]
        for row in rows(either.db, digests)
        for each in row.content["dislikes"]
        if each["late"]
    ]
    assert carried == late(either, on(1)) + late(either, on(2)) == [answer]
    assert late(either, on(3)) == []
    assert either.digest(on(1)).dislike_count == 0


def test_where_no_digest_is_issued_the_deadline_tells_what_is_late(record):
    record.thumbs([record.answer()], False, given_at=at(1, 8))
    after = record.thumbs([record.answer()], False, given_at=at(1, 10))
    assert (late(record, on(1)), late(record, on(2))) == (after, [])


def test_a_digest_sent_by_hand_during_the_day_does_not_silence_the_morning_s(record):
    issue(record.db, record.scope(), DAY)
    record.write(lambda connection: connection.execute(digests.update().values(issued_at=at(0, 15))))
    issued(record, 1, 8)
    assert rows(record.db, digests)[0].issued_at == at(0, 15)
    assert issued(record, 1, 9) == [(0, "partial")]
    renewed_at = rows(record.db, digests)[0].issued_at
    issued(record, 1, 10)
    assert rows(record.db, digests)[0].issued_at == renewed_at != at(0, 15)
