from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from tests.support.runtime import rows, unconnected
from tests.support.traces import log_turn, log_turns, log_unfinished, now_ms
from tracejury.days import bounds_ms, day_of
from tracejury.db.queries import verdicts
from tracejury.db.queries.accounting import of_day, of_run
from tracejury.db.queries.runs import IS_OPEN, hold, recorded_kind
from tracejury.db.states import Redo
from tracejury.db.tables import scoring as tables
from tracejury.db.tables.privacy import erasures
from tracejury.messaging import work
from tracejury.service.setups import Setup
from tracejury.verdict import Kind, Score, Status, Verdict
from tracejury_fetcher.app import sweeps
from tracejury_fetcher.fetch import Fetcher
from tracejury_fetcher.selection import FetchOrder

SEOUL, DAY = ZoneInfo("Asia/Seoul"), date(2026, 10, 26)
START, END = bounds_ms(DAY, SEOUL)


@pytest.fixture
def runtime(db, store, experiment):
    return unconnected(db, store, experiment=experiment.name)


@pytest.fixture
def fetcher(runtime):
    """With pages so small that every test has several."""
    return Fetcher(runtime, page=2)


@pytest.fixture
def day(runtime, experiment):
    return FetchOrder(experiment, DAY, lambda _: {"check": "v1"}, "reader", Setup.of(runtime, experiment))


def queued(db):
    with db.read() as connection:
        return [key for topic, key in work.unpublished(connection, 1000) if topic == "traces"]


def score_queued(db, version="v1"):
    ids = queued(db)
    with db.write() as connection:
        for trace_id in ids:
            verdicts.replace(
                connection, trace_id, None, [Score("check", version, Kind.CODE, Verdict(Status.PASSED))]
            )
        scored = {"state": "scored", "reader_version": "reader"}
        connection.execute(tables.traces.update().where(tables.traces.c.id.in_(ids)).values(scored))
        connection.execute(tables.work.delete())


def test_a_day_is_queued_newest_first_without_golden_and_reviewed_traces(fetcher, day, db, store, experiment):
    _, first, last, _ = log_turns(store, experiment, [START - 1, START, END - 1, END])
    log_turn(store, experiment, START + 1, tags={"agent.eval": "golden"})
    reviewed = log_turn(store, experiment, START + 2, tags={"agent.review": "an earlier script"})
    fetched = fetcher.fetch(day)
    assert queued(db) == [last, first]
    with db.read() as connection:
        assert of_run(connection, fetched.run_id).as_json() == {
            "found": 4,
            "scored": 0,
            "skipped": {"golden": 1, "already_reviewed": 1},
            "failed": 0,
            "pending": 2,
        }
    assert store.client.get_run(fetched.run_id).info.run_name.startswith("operational-manual-1026-")
    score_queued(db)
    fetcher.fetch(replace(day, redo=Redo.ALL))
    assert queued(db) == [last, reviewed, first]


def test_a_limit_takes_the_newest_of_those_that_need_scoring(fetcher, day, db, store, experiment):
    ids = log_turns(store, experiment, range(START, START + 5))
    assert fetcher.fetch(replace(day, limit=2)).left_out.skipped == {"over_limit": 3}
    assert queued(db) == [ids[4], ids[3]]
    score_queued(db)
    assert fetcher.fetch(replace(day, limit=2)).left_out.skipped == {"over_limit": 1, "already_reviewed": 2}
    assert queued(db) == [ids[2], ids[1]]
    assert rows(db, tables.fetches)[0].complete_at is None
    fetcher.fetch(day)
    assert rows(db, tables.fetches)[0].complete_at is not None


def test_with_nothing_to_score_there_is_no_run(fetcher, day, store, experiment):
    log_turn(store, experiment, START, tags={"agent.eval": "golden"})
    assert fetcher.fetch(day).run_id is None
    assert store.client.search_runs([experiment.id], run_view_type=3) == []


def test_fetches_at_once_make_one_run(fetcher, day, db, store, experiment):
    log_turns(store, experiment, range(START, START + 10))
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(fetcher.fetch, [day] * 3))
    assert sorted(each.queued for each in results) == [0, 0, 10]
    assert {row.revision for row in rows(db, tables.work, tables.work.c.topic == "traces")} == {1}
    assert len(store.client.search_runs([experiment.id])) == 1


def test_a_run_takes_over_from_an_interrupted_one_but_not_from_a_live_one(
    fetcher, day, db, store, experiment
):
    log_turn(store, experiment, START)
    waited_for = replace(day, waited_for=True)
    first = fetcher.fetch(waited_for)
    assert fetcher.fetch(waited_for).left_out.skipped == {"in_another_run": 1}
    with db.write() as connection:
        hold(connection, [first.run_id], 0)
    assert fetcher.fetch(waited_for).queued == 1
    with db.read() as connection:
        assert of_run(connection, first.run_id).skipped == {"in_another_run": 1}
        assert of_day(connection, experiment.id, DAY).found == 1


def test_a_fetch_redoes_outdated_verdicts_and_a_sweep_only_adds_missing_ones(
    fetcher, day, db, store, experiment
):
    old = log_turn(store, experiment, START)
    fetcher.fetch(day)
    score_queued(db, "v0")
    store.set_tag(old, "agent.review", "ours")
    late = log_turn(store, experiment, START + 1)
    for sweep in sweeps(replace(day, day=DAY + timedelta(days=2)), 3):
        fetcher.fetch(sweep)
    assert queued(db) == [late]
    score_queued(db)
    fetcher.fetch(day)
    assert queued(db) == [old]


def test_a_running_trace_is_pending_until_a_later_fetch(fetcher, day, db, store, experiment):
    started = now_ms()
    trace_id, finish = log_unfinished(store, experiment, started)
    today = replace(day, day=day_of(started, SEOUL))
    fetched = fetcher.fetch(today)
    assert (fetched.run_id, fetched.left_out.pending) == (None, 1)
    finish()
    fetcher.fetch(today)
    assert queued(db) == [trace_id]


def test_a_trace_that_turns_out_golden_loses_its_production_verdicts(fetcher, day, db, store, experiment):
    trace_id = log_turn(store, experiment, START)
    fetcher.fetch(day)
    score_queued(db)
    store.set_tag(trace_id, "agent.eval", "golden")
    fetcher.fetch(day)
    assert rows(db, tables.verdicts) == []
    assert {row.topic for row in rows(db, tables.work)} == {"days", "verdicts"}
    with db.read() as connection:
        assert of_day(connection, experiment.id, DAY).skipped == {"golden": 1}


def test_after_a_change_of_zone_a_trace_moves_and_is_not_scored_again(fetcher, day, db, store, experiment):
    log_turn(store, experiment, START)
    fetcher.fetch(day)
    score_queued(db)
    in_utc = Fetcher(unconnected(db, store, timezone="UTC")).fetch(replace(day, day=DAY - timedelta(days=1)))
    assert in_utc.left_out.skipped == {"already_reviewed": 1}
    assert [row.day for row in rows(db, tables.traces)] == [DAY - timedelta(days=1)]


@pytest.mark.parametrize(
    ("kind", "trigger", "recorded"),
    [
        ("daily", "periodic", "daily"),
        ("daily", "one_time", "manual"),
        (None, "manual", "manual"),
        ("live", "periodic", "manual"),
        ("trial", "manual", "trial"),
    ],
)
def test_only_the_schedule_makes_a_daily_run(kind, trigger, recorded):
    assert recorded_kind(kind, trigger) == recorded


def interrupted(fetcher, order, pages):
    return list(islice(fetcher.steps(order), pages))[-1]


def is_open(db, run_id):
    return bool(rows(db, tables.runs, tables.runs.c.id == run_id, IS_OPEN))


def test_a_killed_fetch_goes_on_in_its_run_from_where_it_was(
    fetcher, day, db, store, experiment, monkeypatch
):
    ids = log_turns(store, experiment, [START, *[START + 1] * 4, START + 2, START + 3])
    log_turns(store, experiment, [START + 1, START + 4], tags={"agent.eval": "golden"})
    first = interrupted(fetcher, day, pages=3)
    assert 0 < len(queued(db)) == first.queued < 7
    assert is_open(db, first.run_id)
    assert rows(db, tables.fetches) == []
    listed, listing = [], store.infos_between
    monkeypatch.setattr(store, "infos_between", lambda *a, **k: listed.extend(listing(*a, **k)) or listed)
    last = fetcher.fetch(day)
    assert max(info.started_ms for info in listed) == START + 1
    assert (last.run_id, last.queued, last.left_out.skipped) == (first.run_id, 7, {"golden": 2})
    assert sorted(queued(db)) == sorted(ids)
    assert {row.revision for row in rows(db, tables.work, tables.work.c.topic == "traces")} == {1}
    assert not is_open(db, first.run_id)
    assert rows(db, tables.fetches)[0].complete_at


def test_a_plain_fetch_finishes_an_interrupted_force(fetcher, day, db, store, experiment):
    log_turns(store, experiment, range(START, START + 5))
    fetcher.fetch(day)
    score_queued(db)
    forced = interrupted(fetcher, replace(day, redo=Redo.ALL), pages=1)
    score_queued(db)
    assert fetcher.fetch(day).run_id == forced.run_id
    assert len(queued(db)) == 3


def test_a_whole_fetch_ends_the_run_of_a_killed_one_that_asked_for_less(fetcher, day, db, store, experiment):
    log_turns(store, experiment, range(START, START + 5))
    limited = interrupted(fetcher, replace(day, limit=4), pages=1)
    assert fetcher.fetch(day).left_out.skipped == {"in_another_run": 2}
    assert not is_open(db, limited.run_id)


def test_a_resumed_fetch_of_today_also_takes_what_came_meanwhile(fetcher, day, db, store, experiment):
    now = max(now_ms(), bounds_ms(day_of(now_ms(), SEOUL), SEOUL)[0] + 10)
    today = replace(day, day=day_of(now, SEOUL))
    log_turns(store, experiment, range(now - 5, now - 2))
    first = interrupted(fetcher, today, pages=1)
    log_turn(store, experiment, now)
    last = fetcher.fetch(today)
    assert (last.run_id, last.queued, last.left_out.found) == (first.run_id, 4, 0)


def test_running_traces_of_earlier_pages_join_the_run_and_use_none_of_the_limit(
    fetcher, day, db, store, experiment
):
    now = max(now_ms(), bounds_ms(day_of(now_ms(), SEOUL), SEOUL)[0] + 10)
    for back in range(3):
        log_unfinished(store, experiment, now - back)
    log_turns(store, experiment, range(now - 8, now - 4))
    fetched = fetcher.fetch(replace(day, day=day_of(now, SEOUL), limit=3))
    assert len(rows(db, tables.traces, tables.traces.c.run_id == fetched.run_id)) == 6
    with db.read() as connection:
        accounting = of_run(connection, fetched.run_id)
    assert (accounting.pending, accounting.skipped) == (6, {"over_limit": 1})


def test_deleted_traces_are_noticed_on_any_page_and_between_pages(fetcher, day, db, store, experiment):
    ids = log_turns(store, experiment, [START, START + 1, *[START + 2] * 4, START + 3, START + 4])
    fetcher.fetch(day)
    score_queued(db)
    gone = [ids[0], ids[3], ids[7]]
    store.client.delete_traces(experiment.id, trace_ids=gone)
    assert fetcher.fetch(day).left_out.found == 5
    assert {row.key for row in rows(db, erasures, erasures.c.kind == "deleted")} == set(gone)
