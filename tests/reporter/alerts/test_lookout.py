"""From the scorer's commit to stored alerts, their page, NATS and Slack."""

import itertools
import json
import time
from datetime import timedelta

import pytest

from tests.support.browser import signed_in
from tests.support.record import EXPERIMENT
from tests.support.runtime import eventually, rows, runtime_for, unconnected
from tests.support.slack import words
from tracejury.days import day_of
from tracejury.db.queries.accounting import Accounting
from tracejury.db.queries.runs import LIVE, Run, add_run
from tracejury.db.tables.alerts import alert_watches, alerts, arrivals
from tracejury.db.tables.scoring import cursors, traces, work
from tracejury.erasure.retention import expire_text
from tracejury.messaging import work as jobs
from tracejury.messaging.bus import STREAM
from tracejury.messaging.events import TraceQueued
from tracejury.scorers.metrics.model import ToolCall, TraceMetrics
from tracejury.verdict import Kind, Score, Status, Verdict
from tracejury_reporter.alerts import lookout
from tracejury_reporter.alerts.listing import list_alerts
from tracejury_reporter.app import reporter_service
from tracejury_reporter.problems.decisions import Decisions
from tracejury_reporter.problems.upkeep import update_problems
from tracejury_scorer.outcome import Outcome, commit

_numbers = itertools.count()


class Live:
    def __init__(self, record, **settings):
        self.record, self.db, self.scope = record, record.db, record.scope(**settings)
        self.now = time.time()
        self.day = day_of(int(self.now * 1000), self.scope.settings.zone)
        for kind in (LIVE, "manual"):
            run = Run(
                kind,
                EXPERIMENT.id,
                self.day,
                kind,
                "production",
                kind,
                kind,
                "missing",
                rules=None,
                priority=1,
            )
            record.write(add_run, run, 0, Accounting(), held=False)
        self.execute(cursors.insert().values(experiment_id=EXPERIMENT.id, listed_until_ms=0, polled_at=0))

    def execute(self, *statement):
        self.record.write(lambda connection: connection.execute(*statement))

    def listed(self, times, run=LIVE, seen_at=None):
        found = [
            {"id": f"tr-{next(_numbers)}", "started_ms": int(at * 1000), "first_seen_at": seen_at or at}
            | {"day": day_of(int(at * 1000), self.scope.settings.zone)}
            for at in times
        ]
        same = {"experiment_id": EXPERIMENT.id, "source_state": "OK", "traffic": "production"}
        self.execute(traces.insert().values(**same, state="queued", run_id=run), found)
        return [each["id"] for each in found]

    def score(self, ids, calls=(True,), judge=(Status.PASSED, "a-model")):
        status, failures = (
            Status.PASSED if calls[-1] else Status.FAILED,
            {"tool": "price", "problem": "<!here>"},
        )
        scores = [
            Score(
                "tool_response_ok", "1", Kind.CODE, Verdict(status, None, "It broke", {"calls": [failures]})
            ),
            Score("compliance", "1", Kind.JUDGE, Verdict(judge[0], None, "Why"), judge[1]),
        ]
        metrics = TraceMetrics(tool_calls=tuple(ToolCall("price", True, each) for each in calls))
        with self.db.write() as connection:
            for each in ids:
                event = TraceQueued(day=self.day, trace_id=each)
                jobs.add(connection, [event])
                text = {"question": f"<!channel> *{each}*?", "answer": "…", "context": {}}
                outcome = Outcome("scored", scores=scores, text=text, metrics=metrics)
                commit(connection, jobs.claim(connection, event, each), LIVE, outcome)
            connection.execute(work.delete().where(work.c.topic == "verdicts"))
        return ids

    def answers(self, count, calls=(True,), age=0, run=LIVE, **options):
        return self.score(self.listed([time.time() - age] * count, run, time.time()), calls, **options)

    def look(self, later=20):
        self.now = max(self.now, time.time()) + later
        update_problems(self.db, self.scope)
        while lookout.look(self.db, self.scope, self.now):
            pass
        first, last = self.day - timedelta(days=1), self.day + timedelta(days=2)
        return self.record.read(list_alerts, self.scope, first, last)

    def poll(self, later):
        at = self.now + later
        self.execute(cursors.update().values(polled_at=at, listed_until_ms=int(at * 1000)))
        return self.look(later)

    def decide(self, action):
        self.record.write(
            lambda connection: getattr(Decisions(connection, self.scope.masker, "kim"), action)(1)
        )


@pytest.fixture
def live(record):
    live = Live(record)
    live.answers(40)
    return live


async def test_two_reporters_outwait_slack_and_tell_of_an_outage_and_its_end_once(either, nats, slack):
    settings = {"language": "ko", "reporter_url": "http://pages.test", "review_token": "for-the-pages"}
    live = Live(either, **settings)
    live.answers(40)
    failed = live.answers(12, [False])
    assert [each.owner for each in live.look()] == ["agent, MCP"]
    settings["slack_mentions"] = {"MCP": "U0456"}  # one of its two owners
    slack.faults, slack.interval = [(503, "service_unavailable")], 0
    async with runtime_for(live.db, nats, **settings) as one, runtime_for(live.db, nats, **settings) as two:
        async with reporter_service(one).running(), reporter_service(two).running():
            await eventually(lambda: slack.messages and not rows(live.db, work))
            live.answers(30)
            await eventually(lambda: live.look(200)[0].closed_at)
            await eventually(lambda: not rows(live.db, work))
        stream = one.bus.jetstream
        count = (await stream.stream_info(STREAM.name)).state.messages
        stored = [await stream.get_msg(STREAM.name, number + 1) for number in range(count)]
    events = [json.loads(each.data) for each in stored if each.subject.startswith("alerts.")]
    assert [(each["state"], each["problem_id"]) for each in events] == [("open", 1), ("recovered", 1)]
    assert events[0]["signals"][0]["trace_ids"] == failed[::-1]
    assert "channel" not in str(events)
    opened, over = slack.texts
    assert "답변 12건 중 12건" in opened
    assert f"“&lt;!channel&gt; *{failed[-1]}*?”" in words(slack.messages[0], "plain_text")
    assert "http://pages.test/alerts?experiment=advisor#alert-1" in opened
    assert (over.startswith("정상화"), slack.mentions) == (True, ["<@U0456>"])
    assert ("실패하고 있습니다" in opened, "실패했었습니다" in over) == (True, True)


def test_a_reporter_that_looked_at_the_same_time_commits_nothing(live):
    live.answers(12, [False])

    class Overtaken:
        read = live.db.read

        def write(self):
            live.look()
            return live.db.write()

    lookout.look(Overtaken(), live.scope, live.now + 20)
    assert [each.signals[0].failed for each in live.look()] == [12]


def test_each_answer_is_counted_once_whenever_it_commits_and_then_leaves_nothing(live):
    slow = live.listed([time.time() - 60] * 3)
    live.answers(12, [False])
    live.look()
    live.score(slow, [False])
    live.look()
    live.score(slow, [False])
    assert [(each.signals[0].failed, each.signals[0].total) for each in live.look(200)] == [(15, 15)]
    assert rows(live.db, arrivals) == []
    assert {row.posted for row in rows(live.db, alerts)} == {None}  # there is no webhook


def test_backfills_catch_ups_rescoring_and_retries_that_succeed_do_not_alert(live):
    passed = live.answers(20)
    live.answers(20, [False], run="manual")
    live.answers(20, [False], age=3_600)
    live.answers(5, [False] * 9 + [True])
    live.look()
    live.score(passed, [False])
    assert live.look(200) == []


def test_a_judge_outage_is_no_drop_though_code_goes_on_failing_its_plain_cases(live):
    for judged in [(Status.PASSED, "a-model")] * 10 + [(Status.ERRORED, None)] * 15:
        live.answers(3, judge=judged)
        live.answers(1, judge=(Status.FAILED, None))
    assert live.look(200) == []
    live.answers(15, judge=(Status.FAILED, "a-model"))
    assert [each.title for each in live.look()] == ["compliance has dropped"]


def test_a_resolved_problem_alerts_once_when_it_is_back_in_live_traffic(either):
    live = Live(either)
    live.answers(40)
    live.answers(1, [False], age=5)
    live.look()
    live.decide("resolve")
    live.answers(1, [False], age=-1, run="manual")
    assert live.look() == live.look() == []
    live.answers(1, [False], age=-1)
    live.look()
    (alert,) = live.look()
    assert alert.title == "A resolved problem is back: Tool error: price: “<!here>”"
    live.look(3_600)
    assert [each.state for each in live.look(200)] == ["recovered"]


def test_dislikes_are_counted_once_users_have_had_time_to_give_them(live):
    live.answers(100)
    live.look(), live.look(200)
    ids = live.answers(20)
    assert live.look() == []
    live.record.thumbs(ids, False, "Far too long", live.day)
    (alert,) = live.look(200)
    assert "Users disliked 20 of 20 answers" in " ".join(alert.lines)
    assert alert.examples[0].reason == "Far too long"


def test_an_ignored_problem_makes_no_alert_until_it_is_reopened(live):
    live.answers(1, [False])
    live.look()
    live.decide("ignore")
    live.answers(20, [False])
    assert live.look() == live.look(200) == []
    live.decide("reopen")
    assert [each.title for each in live.look()] == ["Tool price is failing"]


def test_traffic_has_stopped_only_if_the_fetcher_kept_listing(either):
    live = Live(either, timezone="UTC")
    live.now -= live.now % 86_400 - 36 * 3_600  # tomorrow at noon
    live.day += timedelta(days=1)
    live.listed([live.now - 3 * each for each in range(1_000)])
    live.poll(1)
    assert live.look(600) == live.look(20) == []  # the fetcher is down
    assert live.poll(1) == live.poll(20) == []  # MLflow was, and has lost what the agent sent meanwhile
    live.listed([live.now - each / 2 for each in range(3_000)])
    assert [len(live.poll(100)) for _ in range(6)] == [0, 0, 0, 1, 1, 1]
    live.listed([live.now] * 3)
    assert [live.poll(100)[0].state for _ in range(3)] == ["open", "open", "recovered"]
    assert [each.title for each in live.poll(1)] == ["Traffic had stopped"]


async def test_the_page_shows_an_alert_and_its_text_goes_with_that_of_the_traces(live):
    live.answers(12, [False])
    live.look()
    client = signed_in(live.db)
    page = client.get("/alerts").text
    assert "Tool price is failing" in page
    assert ("&lt;!channel&gt;" in page, 'href="/problems/1"' in page) == (True, True)
    assert "도구가 실패" in client.get("/alerts", headers={"Accept-Language": "ko"}).text
    assert "<!" not in str([rows(live.db, table) for table in (alerts, alert_watches, work)])
    live.execute(work.delete())
    await expire_text(unconnected(live.db, retention_days=30), lambda: time.time() + 33 * 86_400)
    page = client.get("/alerts").text
    assert ("failed in 12 of the 12" in page, "&lt;!" in page) == (True, False)
