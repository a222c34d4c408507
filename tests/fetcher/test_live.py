import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.support.days import DAY, START
from tests.support.runtime import eventually, rows, runtime_for, unconnected
from tests.support.traces import finish_shape, log_raw, log_turn, log_turns, now_ms
from tracejury.db.queries.accounting import of_day, of_run
from tracejury.db.queries.live import live_lag
from tracejury.db.queries.runs import IS_OPEN
from tracejury.db.tables import scoring as tables
from tracejury.messaging.work import Priority
from tracejury.tracking.importing import import_turns
from tracejury.tracking.store import MlflowRefused, MlflowUnavailable
from tracejury_cli.scoring_days import score_days
from tracejury_cli.views.summary import live_line
from tracejury_fetcher.app import DayOrder, fetch_days, fetcher_service
from tracejury_fetcher.live import Follower, Pace
from tracejury_scorer.app import scorer_service

MINUTE, HOUR = 60_000, 3_600_000
MIDNIGHT = START + 24 * HOUR


class Replica:
    """A live fetcher whose clock the test sets."""

    def __init__(self, db, store, experiment):
        self.runtime, self.now_ms = unconnected(db, store, experiment=experiment.name), START
        self.follower = Follower(self.runtime, experiment.name, Pace(clock=lambda: self.now_ms / 1000))

    def poll(self, at_ms):
        self.now_ms = at_ms
        return sum(self.follower.poll())


@pytest.fixture
def live(db, store, experiment):
    return Replica(db, store, experiment)


@pytest.fixture
def late_start(db, live):
    """Live scoring has followed the day until five minutes before its end."""
    live.poll(START)
    with db.write() as connection:
        connection.execute(tables.cursors.update().values(since_ms=MIDNIGHT - 5 * MINUTE))


def owed(db):
    return {row.key: row for row in rows(db, tables.work, tables.work.c.topic == "traces")}


def open_runs(db):
    return [row.day for row in rows(db, tables.runs, IS_OPEN)]


def test_a_first_start_takes_today_and_lets_the_newest_go_first(live, db, store, experiment):
    _, early, recent = log_turns(store, experiment, [START - 1, START + 1, START + 2 * HOUR])
    assert live.poll(START + 2 * HOUR + MINUTE) == 2
    assert {key: row.priority for key, row in owed(db).items()} == {
        early: Priority.BACKFILL,
        recent: Priority.NORMAL,
    }
    (run,), (cursor,) = rows(db, tables.runs), rows(db, tables.cursors)
    assert (run.kind, run.queued, cursor.listed_until_ms) == ("live", 2, START + 2 * HOUR + MINUTE)


def test_status_tells_how_far_the_listing_and_the_scorers_are_behind(live, db, store, experiment):
    def lag(at_ms):
        with db.read() as connection:
            return live_lag(connection, experiment.id, at_ms / 1000)

    assert lag(START) is None
    log_turn(store, experiment, START)
    live.poll(START + MINUTE)
    assert lag(START + MINUTE + 3000)[:3] == (3, True, 1)
    assert live_line(lag(START + HOUR)._replace(longest_wait_seconds=8)) == (
        "Live: listed up to 59 min ago; 1 waiting for a scorer, for up to 8 s. No live fetcher is at work."
    )


def test_transcripts_that_are_imported_into_today_are_no_live_traffic(live, db, store, experiment, tmp_path):
    file = tmp_path / "old.jsonl"
    file.write_text('[{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "No."}]')
    assert import_turns(store, experiment.id, file, START, print) == 1
    real = log_turn(store, experiment, START)
    live.poll(START + MINUTE)
    assert list(owed(db)) == [real]


def test_a_long_trace_is_queued_as_soon_as_it_ends(live, db, store, experiment):
    root, tool, finish = finish_shape(START + MINUTE, ms=20 * MINUTE)
    live.poll(START + 21 * MINUTE)
    log_raw(store, experiment, [root, tool, finish])
    assert live.poll(START + 21 * MINUTE + 2000) == 1


def test_a_running_trace_is_pending_until_its_root_arrives(live, db, store, experiment):
    started = now_ms() - 10_000
    root, tool, finish = finish_shape(started, ms=9000)
    trace_id = log_raw(store, experiment, [tool])
    with db.write() as connection:  # or the day so far would be listed first
        connection.execute(
            tables.experiments.insert().values(id=experiment.id, name="", created_ms=experiment.created_ms)
        )
        place = {"since_ms": started - 1, "listed_until_ms": started - 1, "polled_at": 0}
        connection.execute(tables.cursors.insert().values(experiment_id=experiment.id, **place))
    assert live.poll(started + 5000) == 0
    assert [row.state for row in rows(db, tables.traces)] == ["pending"]
    log_raw(store, experiment, [finish, root], trace_id=trace_id)
    assert live.poll(started + 10_000) == 1


@pytest.mark.parametrize(("late", "found_by"), [(-15, -15), (6, 13), (60, 110), (25 * 60, 41 * 60)])
def test_a_trace_from_a_slow_exporter_or_a_wrong_clock_is_found(live, store, experiment, late, found_by):
    ended = START + MINUTE
    live.poll(ended + late * 1000 - 500)
    log_raw(store, experiment, finish_shape(ended - 1000))
    assert live.poll(ended + found_by * 1000) == 1


def test_a_server_that_cannot_search_by_the_end_is_searched_by_the_start(
    live, store, experiment, monkeypatch
):
    search = store._search

    def older(experiment_ids, condition, *rest, **named):
        return search(experiment_ids, condition.replace("end_time_ms", "end_time_ms_"), *rest, **named)

    monkeypatch.setattr(store, "_search", older)
    monkeypatch.setattr(store, "_searches_by_end", True)
    with pytest.raises(MlflowRefused):
        older([experiment.id], "end_time_ms > 0")
    live.poll(START + 5 * MINUTE)
    log_raw(store, experiment, finish_shape(START + MINUTE, ms=4 * MINUTE))
    assert live.poll(START + 10 * MINUTE) == 1


def test_a_restart_lists_only_the_overlap_and_queues_nothing_twice(live, db, store, experiment, monkeypatch):
    old, recent, new = log_turns(store, experiment, [START, START + 59 * MINUTE, START + 62 * MINUTE])
    live.poll(START + HOUR)
    listed, search = set(), store.infos_ended
    monkeypatch.setattr(store, "infos_ended", lambda *a: (listed.add(i.id) or i for i in search(*a)))
    assert Replica(db, store, experiment).poll(START + 70 * MINUTE) == 1
    assert listed == {recent, new}
    assert {key: row.revision for key, row in owed(db).items()} == {old: 1, recent: 1, new: 1}


def test_an_outage_of_mlflow_leaves_the_cursor_where_it_was(live, db, store, experiment, monkeypatch):
    live.poll(START + MINUTE)
    log_turn(store, experiment, START + 2 * MINUTE)

    def down(*_):
        raise MlflowUnavailable("down")

    with monkeypatch.context() as outage:
        outage.setattr(store, "_search", down)
        with pytest.raises(MlflowUnavailable):
            live.poll(START + HOUR)
    assert rows(db, tables.cursors)[0].listed_until_ms == START + MINUTE
    assert live.poll(START + 2 * HOUR) == 1


def test_one_replica_polls_and_another_takes_over_when_it_falls_silent(live, db, store, experiment):
    standby = Replica(db, store, experiment)
    live.poll(START + MINUTE)
    log_turn(store, experiment, START + MINUTE + 1000)
    assert standby.poll(START + MINUTE + 10_000) == 0
    assert standby.poll(START + MINUTE + 20_000) == 1


def test_replicas_that_poll_at_once_make_one_run_and_queue_once(db, store, experiment):
    log_turns(store, experiment, range(START, START + 5))
    replicas = [Replica(db, store, experiment) for _ in range(3)]
    with ThreadPoolExecutor() as pool:  # each finds the hold of those before it lapsed
        queued = pool.map(Replica.poll, replicas, [START + n * MINUTE for n in (1, 2, 3)])
    assert sum(queued) == 5
    assert {row.revision for row in owed(db).values()} == {1}
    assert [run.info.run_id for run in store.client.search_runs([experiment.id])] == [
        rows(db, tables.runs)[0].id
    ]


def test_a_run_that_a_killed_replica_started_is_used(live, db, store, experiment):
    left = store.start_run(experiment.id, "left", {"run_kind": "live", "trigger": "live", "date": str(DAY)})
    log_turn(store, experiment, START)
    live.poll(START + MINUTE)
    assert [run.id for run in rows(db, tables.runs)] == [left]


def test_scorers_wait_for_a_golden_tag_and_a_later_one_still_counts(live, db, store, experiment):
    trace_id = log_turn(store, experiment, START)
    live.poll(START + 5000)
    assert owed(db)[trace_id].due_at > time.time() + 1
    store.set_tag(trace_id, "agent.eval", "golden")
    live.poll(START + MINUTE)
    assert owed(db) == {}
    with db.read() as connection:
        assert of_day(connection, experiment.id, DAY).skipped == {"golden": 1}


@pytest.mark.usefixtures("late_start")
async def test_midnight_opens_a_new_run_and_the_nightly_fetch_closes_the_old(live, db, store, experiment):
    log_raw(store, experiment, finish_shape(MIDNIGHT - 1000, ms=5000))
    log_turns(store, experiment, [MIDNIGHT, START + HOUR])  # the second is one that live scoring missed
    assert live.poll(MIDNIGHT + MINUTE) == 2
    assert sorted(open_runs(db)) == [DAY, DAY + timedelta(days=1)]
    _, (nightly, *_) = await fetch_days(live.runtime, DayOrder(DAY, trigger="periodic"), waited_for=True)
    assert nightly.queued == 1
    assert {row.revision for row in owed(db).values()} == {1}
    assert open_runs(db) == [DAY + timedelta(days=1)]
    log_turn(store, experiment, MIDNIGHT - MINUTE)
    assert live.poll(MIDNIGHT + 10 * MINUTE) == 1
    (run,) = rows(db, tables.runs, tables.runs.c.day == DAY)
    assert (run.id, run.queued, run.revision) == (nightly.run_id, 3, 2)
    assert len(store.client.search_runs([experiment.id])) == 2


@pytest.mark.parametrize("flags", [{"force": True}, {"rules": ["Be brief."]}, {"limit": 1}])
async def test_a_fetch_that_asks_for_something_else_has_its_own_run(live, db, store, experiment, flags):
    log_turn(store, experiment, START)
    live.poll(START + MINUTE)
    (run,) = rows(db, tables.runs)
    log_turn(store, experiment, START + HOUR)
    _, (other,) = await fetch_days(live.runtime, DayOrder(DAY, **flags), waited_for=False)
    assert other.run_id not in (None, run.id)
    assert open_runs(db) == ([DAY] if "limit" in flags else [])
    with db.read() as connection:
        assert of_run(connection, run.id).found == 2


async def test_after_a_long_downtime_days_that_fetches_own_are_not_listed(live, db, store, experiment):
    live.poll(START + MINUTE)
    *_, today = log_turns(store, experiment, [START + HOUR, MIDNIGHT + HOUR, MIDNIGHT + 24 * HOUR])
    await fetch_days(live.runtime, DayOrder(DAY + timedelta(days=1)), waited_for=False)
    before = set(owed(db))
    log_turn(store, experiment, MIDNIGHT + 2 * HOUR)
    live.poll(MIDNIGHT + 24 * HOUR + MINUTE)
    assert set(owed(db)) - before == {today}


async def test_each_experiment_is_followed_in_its_own_zone_though_one_is_missing(
    sqlite, nats, store, experiment, tmp_path, monkeypatch
):
    other = store.experiment(f"{experiment.name}-tokyo", create=True)
    sections = {"nowhere": "UTC", experiment.name: "Asia/Seoul", other.name: "Pacific/Guam"}
    text = "".join(f'[experiments."{name}"]\ntimezone = "{zone}"\n' for name, zone in sections.items())
    (tmp_path / "tracejury.toml").write_text(text)
    monkeypatch.chdir(tmp_path)
    for each in (experiment, other):
        log_turn(store, each, START - 10 * MINUTE)  # in Guam the day began an hour earlier
        log_turn(store, each, START + 1)
    pace = Pace(clock=lambda: (START + MINUTE) / 1000)
    async with runtime_for(sqlite, nats, store) as runtime, fetcher_service(runtime, pace).running():
        await eventually(lambda: len(owed(sqlite)) == 3)
    assert {run.experiment_id: run.queued for run in rows(sqlite, tables.runs)} == {
        experiment.id: 1,
        other.id: 2,
    }


async def test_the_nightly_run_ends_the_live_one_in_mlflow_and_pays_for_nothing_twice(
    sqlite, nats, store, experiment, judge
):
    trace_id = log_turn(store, experiment, START)
    pace = Pace(0.1, 0, lambda: (START + MINUTE) / 1000)
    async with runtime_for(sqlite, nats, store, experiment=experiment.name) as runtime:
        async with scorer_service(runtime).running(), fetcher_service(runtime, pace).running():
            await eventually(lambda: "agent.review" in store.info(trace_id).tags)
        (run,), paid = store.client.search_runs([experiment.id]), len(judge.requests)
        assert (run.info.status, paid > 0) == ("RUNNING", True)
        (summary,) = await score_days(runtime, DayOrder(DAY))
    (run,) = store.client.search_runs([experiment.id])
    assert (run.info.status, run.info.run_id, run.data.tags["traces_scored"]) == (
        "FINISHED",
        summary.run_id,
        "1",
    )
    assert (summary.accounting.scored, len(judge.requests)) == (1, paid)
