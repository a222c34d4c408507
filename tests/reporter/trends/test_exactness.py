"""Whatever happens to the record, the roll-ups, the views and the tallies say the same."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from datetime import date, timedelta
from math import ceil

import pytest
import sqlalchemy as sa

from tests.support.golden_results import golden_run, scoring_run
from tests.support.record import DAY, Record
from tracejury.db.backup.restoring import restore
from tracejury.db.backup.saving import save
from tracejury.db.database import Database
from tracejury.db.queries import queueing, verdicts
from tracejury.db.queries.judge_spend import Spend, add_spend
from tracejury.db.queries.tallies import tally
from tracejury.db.tables.metrics import tool_calls
from tracejury.db.tables.scoring import traces
from tracejury.settings import load_settings
from tracejury.tracking.trace import Experiment
from tracejury.verdict import Kind, Score, Status, Verdict
from tracejury_reporter.digest.nightly import nightly_results
from tracejury_reporter.trends import rollup
from tracejury_reporter.trends.golden import golden_runs
from tracejury_reporter.trends.period import period
from tracejury_reporter.trends.rollup import Roller, catch_up, figures_by_day
from tracejury_reporter.trends.selection import Selection, Stream

DAYS = [DAY - timedelta(back) for back in (2, 1, 0)]


def selected(stream=Stream.PRODUCTION):
    return Selection("7", stream, DAYS[0], DAY)


def counted(record):
    return record.read(figures_by_day, selected())[DAY].tallies["numeric_grounding"]


class World:
    """Changes the record at random, and remembers for itself where each trace belongs."""

    def __init__(self, record, seed):
        self.record, self.chance, self.places, self.calls = record, random.Random(seed), {}, {}
        self.runs = {
            Stream.PRODUCTION: scoring_run(record, "production"),
            Stream.GOLDEN: scoring_run(record),
            Stream.MANUAL: scoring_run(record, kind="manual"),
        }
        Record(record.db, Experiment("8", "another", 1, None)).answers(3, numeric_grounding="failed")
        for _ in range(14):
            self.score(self.add())

    def step(self):
        changes = [
            self.add,
            self.score,
            self.score,
            self.retract,
            self.move,
            self.call,
            self.end,
            self.mistaken,
        ]
        self.chance.choice(changes)(self.chance.choice(list(self.places)))

    def add(self, _=None):
        day, stream = self.chance.choice(DAYS), self.chance.choice([*Stream, Stream.PRODUCTION])
        row = {"traffic": "production" if stream == "production" else "golden", "run_id": self.runs[stream]}
        row["source_state"] = self.chance.choice(["OK", "OK", "ERROR"])
        trace_id = self.record.answer(day=day, row=row, relevance_to_query=None)
        self.places[trace_id] = (day, stream)
        self.call(trace_id)
        return trace_id

    def score(self, trace_id):
        pick, version = self.chance.choice, self.chance.choice(["v1", "v2"])
        judged = pick(
            [(None, None), (Status.FAILED, None), (Status.ERRORED, None), (Status.PASSED, "a-model")]
        )
        scores = [
            Score("numeric_grounding", version, Kind.CODE, Verdict(pick(list(Status)))),
            Score("relevance_to_query", version, Kind.JUDGE, Verdict(judged[0]), judged[1]),
            Score(
                "latency_ms", version, Kind.MEASUREMENT, Verdict(value=pick([None, 0, 150, 150, 820.5, 9e4]))
            ),
            Score("own", version, Kind.CODE, Verdict(pick([Status.PASSED, Status.FAILED]), pick([-1, 0.25]))),
        ]
        self.record.write(verdicts.replace, trace_id, "a run", scores)

    def retract(self, trace_id):
        self.record.write(verdicts.retract, trace_id, self.chance.choice([None, ["numeric_grounding"]]))

    def move(self, trace_id):
        self.places[trace_id] = (self.chance.choice(DAYS), self.places[trace_id][1])
        self.execute(traces.update().where(traces.c.id == trace_id).values(day=self.places[trace_id][0]))

    def end(self, trace_id):
        state = self.chance.choice(["queued", "pending", "skipped", "failed"])
        self.execute(traces.update().where(traces.c.id == trace_id).values(state=state))

    def mistaken(self, trace_id):
        day, stream = self.places[trace_id]
        if stream == Stream.PRODUCTION:
            self.record.write(queueing.mark_golden, trace_id, day)
            self.places[trace_id] = (day, None)

    def call(self, trace_id):
        pick = self.chance.choice
        self.calls[trace_id] = [pick("ab") for _ in range(pick([0, 1, 3]))]
        self.execute(tool_calls.delete().where(tool_calls.c.trace_id == trace_id))
        for position, tool in enumerate(self.calls[trace_id]):
            ends = (pick([True, False]), pick([True, False, None]), pick([None, 20, 310]))
            self.execute(tool_calls.insert().values((trace_id, position, tool, *ends)))

    def execute(self, statement):
        self.record.write(lambda connection: connection.execute(statement))

    def ids(self, stream, *days):
        return [each for each, place in self.places.items() if place[1] == stream and place[0] in days]


def test_each_trace_counts_once_whatever_changed_since_the_roll_up(either):
    world = World(either, 1)
    for step in range(24):
        if step % 4 != 3:
            catch_up(either.db)
        world.step()
        with either.db.read() as connection:
            for stream in Stream:
                for day, figures in figures_by_day(connection, selected(stream)).items():
                    ids = world.ids(stream, day)
                    assert figures.found == len(ids)
                    assert list(figures.tallies.values()) == tally(connection, traces.c.id.in_(ids))
                    calls = Counter(tool for each in ids for tool in world.calls[each])
                    assert {name: use.calls for name, use in figures.tools.items()} == calls
    for stream in Stream:
        totals = [each.total for each in either.read(period, selected(stream)).scorers.values()]
        assert totals == either.read(tally, traces.c.id.in_(world.ids(stream, *DAYS)))


def view(record, name, *keys):
    query = sa.text(f"SELECT * FROM {name} WHERE experiment = 'advisor'")
    rows = record.read(lambda connection: connection.execute(query).mappings().all())
    return {tuple(str(row[key]) for key in keys): dict(row) for row in rows}


def assert_same(rows, expected):
    assert expected
    assert rows.keys() == expected.keys()
    for key, figures in expected.items():
        assert {name: rows[key][name] for name in figures} == pytest.approx(figures), key


def test_the_views_give_the_numbers_of_the_pages(either):
    world = World(either, 3)
    for _ in range(40):
        world.step()
    for n, (trace_id, (day, _)) in enumerate(world.places.items()):
        either.thumbs([trace_id, f"not-fetched-{n}"][: 1 + n % 2], n % 3 > 0, day=day)
    for n, run_id in enumerate(world.runs.values()):
        either.write(add_spend, run_id, DAY, "one", Spend(3 + n, 200, 10, 0.5))
        either.write(add_spend, run_id, DAY, "other", Spend(1, 100, 5, 0.25 if n else None))
    catch_up(either.db)
    found, scorers, measurements, tools, spend, thumbs = ({} for _ in range(6))
    for stream in Stream:
        shown = either.read(period, selected(stream))
        for day, figures, spent, said in zip(
            shown.days, shown.figures, shown.spend, shown.thumbs, strict=True
        ):
            key = (str(day), stream.value)
            if figures.found:
                found[key] = {name: n for name, n in asdict(figures).items() if isinstance(n, int)}
                del found[key]["golden"]  # in the view, other traffic has rows of its own
            for name, each in figures.tallies.items():
                if each.kind != Kind.MEASUREMENT:
                    scorers[*key, name] = {
                        k: n for k, n in each.as_json().items() if k not in ("measured", "mean")
                    }
                if spread := figures.spreads.get(name):
                    sums = {"measured": each.measured, "total": each.total, "mean": each.mean}
                    measurements[*key, name] = {**sums, "p50": spread.p50, "p95": spread.p95}
            for name, use in figures.tools.items():
                columns = ("calls", "span_ok", "replies", "content_ok", "timed", "mean_ms")
                tools[*key, name] = {column: getattr(use, column) for column in columns}
            if spent:
                tokens = spent.prompt_tokens + spent.completion_tokens
                spend[key] = {"calls": spent.calls, "tokens": tokens, "cost_usd": spent.cost_usd}
            if sum(said):
                thumbs[key[:1]] = {**said._asdict(), "like_ratio": said.ratio}
    assert any(each["rate"] is None and each["failed"] for each in scorers.values())  # the judge saw nothing
    assert_same(view(either, "daily_traces", "day", "traffic"), found)
    assert_same(view(either, "daily_scorers", "day", "traffic", "scorer"), scorers)
    assert_same(view(either, "daily_measurements", "day", "traffic", "scorer"), measurements)
    assert_same(view(either, "daily_tools", "day", "traffic", "tool"), tools)
    assert_same(view(either, "daily_judge_spend", "day", "traffic"), spend)
    assert_same(view(either, "daily_thumbs", "day"), thumbs)


def test_percentiles_are_by_nearest_rank_in_the_view_and_on_the_page(either):
    for value in range(1, 22):
        either.answer(latency_ms=value * 10)
    spread = either.read(figures_by_day, selected())[DAY].spreads["latency_ms"]
    (row,) = view(either, "daily_measurements", "scorer").values()
    assert (spread.p50, spread.p95) == (row["p50"], row["p95"]) == (110, 10 * ceil(21 * 0.95))
    assert sum(spread.buckets.values()) == 21


def test_the_nightly_trend_its_view_and_the_digest_choose_the_same_runs(either):
    nightly = {"run_kind": "daily"}
    golden_run(either, {"a": [False, False]}, **nightly)
    repeat = golden_run(either, {"a": [True, False], "b": [True, None], "c": [None, None]}, **nightly)
    golden_run(either, {"a": [False]}, finished_at=None, **nightly)
    manual = golden_run(either, {"a": [False]})
    empty = golden_run(either, {}, night=DAYS[0], finished_at=None, **nightly)
    shown = either.read(golden_runs, "7", DAYS[0], DAY, load_settings().zone)
    (nights,) = shown.nightly.values()
    figures = {day: (e.run.id, e.cases, e.pass_at_1, e.undecided) for day, e in nights.items()}
    assert figures == {DAY: (repeat, 3, 0.75, 3), DAYS[0]: (empty, 0, None, 0)}
    assert [each.run.id for each in shown.others] == [manual]
    assert figures == {
        date.fromisoformat(night): (row["run_id"], row["cases"], row["pass_at_1"], row["undecided"])
        for (night,), row in view(either, "nightly_runs", "night").items()
    }
    assert [(e.run_id, e.pass_rate) for e in either.read(nightly_results, "7", DAY)] == [(repeat, 0.75)]


def test_a_day_that_was_rolled_up_is_not_read_again(either):
    either.answers(2)
    assert (catch_up(either.db), catch_up(either.db)) == (1, 0)
    asked = []
    sa.event.listen(either.db.engine, "before_cursor_execute", lambda *call: asked.append(call[2]))
    assert counted(either).passed == 2
    assert asked
    assert not [each for each in asked if "verdicts" in each]


def test_a_verdict_that_arrives_while_its_day_is_rolled_up_is_not_lost(either, monkeypatch):
    trace_id, count_day = either.answers(2)[0], rollup.count_day

    def counting(*arguments):
        figures = count_day(*arguments)
        either.write(verdicts.retract, trace_id)
        return figures

    with monkeypatch.context() as patched:
        patched.setattr(rollup, "count_day", counting)
        catch_up(either.db)
    assert counted(either).passed == 1


def test_the_chore_waits_until_a_day_rests(record):
    roller = Roller(record.db)
    for _ in range(2):
        record.answer()
        roller.roll_up_rested()
    assert catch_up(record.db) == 1
    record.answer()
    roller.roll_up_rested()
    roller.roll_up_rested()
    assert catch_up(record.db) == 0


@pytest.mark.postgres
def test_writers_of_one_day_wait_neither_for_each_other_nor_for_the_roll_up(postgres_url):
    record = Record(Database.open(load_settings(database_url=postgres_url)))
    slow, quick, _ = record.answers(3)

    def meanwhile():
        record.write(verdicts.retract, quick)
        catch_up(record.db)

    with ThreadPoolExecutor(1) as pool, record.db.write() as connection:
        verdicts.retract(connection, slow)
        pool.submit(meanwhile).result(timeout=20)
        assert counted(record).passed == 2
    assert counted(record).passed == 1  # the transaction that began first committed last
    record.db.close()


def test_a_restore_leaves_no_figure_of_the_data_that_it_replaced(either, tmp_path):
    settings = load_settings()
    either.answers(2)
    catch_up(either.db)
    save(either.db, tmp_path, either.scope().masker.fingerprint)
    either.answers(3)
    catch_up(either.db)
    restore(settings, next(tmp_path.glob("*.zst")), replace=True)
    assert counted(either).passed == 2
    catch_up(either.db)
    either.answer()
    assert counted(either).passed == 3
