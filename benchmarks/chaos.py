"""`make chaos`: traces and thumbs through a fleet whose parts fail. Seeded, bounded, all on loopback."""

import argparse
import json
import random
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import httpx
import sqlalchemy as sa

from benchmarks.fleet import TOKEN, Fleet, environment_for, new_folder
from benchmarks.speed.traces import spans_for
from tests.support import judge as says
from tests.support.nats_cluster import NatsCluster
from tests.support.proxy import Proxy
from tests.support.servers import MlflowServer, NatsServer, PostgresServer, answers, wait_for
from tests.support.slack import SlackServer
from tests.support.traces import new_trace_id
from tracejury.days import bounds_ms, parse_day
from tracejury.db.database import DatabaseUnavailable
from tracejury.db.queries.accounting import of_day
from tracejury.db.tables.judge import judge_limits
from tracejury.db.tables.scoring import cursors, traces
from tracejury.tracking.client import MlflowStore
from tracejury_reporter.thumbs import CURRENT

IN_FLIGHT, RPM = 12, 2400
LIVE_SHARE = 0.2  # of the traces are today's, and arrive while the faults strike
FETCHERS = ("fetcher-1", "fetcher-2")
SCORERS = ("scorer-1", "scorer-2", "scorer-3")


class Chaos(Fleet):
    """A fleet with servers of its own, and the faults that strike them."""

    def __init__(self, servers, seed, cluster, outage, fetchers):
        self.fetchers = FETCHERS[:fetchers]
        self.dice, self.outage, self.in_flight_at_kills = random.Random(seed), outage, 0
        folder = new_folder(servers)
        self.postgres = servers.enter_context(PostgresServer(folder / "postgres"))
        self.nats = servers.enter_context((NatsCluster if cluster else NatsServer)(folder / "nats"))
        self.mlflow = servers.enter_context(MlflowServer(folder / "mlflow"))
        self.slack = servers.enter_context(SlackServer())
        self.judge = servers.enter_context(says.StandInJudge(delay=0.05))
        self.judge.script, self.paid, self.dropped = self._judging(random.Random(seed)), Counter(), 0
        proxy = servers.enter_context(Proxy(self.mlflow.url, self._spoiling(random.Random(seed))))
        # A zone where it is about noon, so that no midnight or deadline falls into the run.
        self.zone = ZoneInfo(f"Etc/GMT{datetime.now(UTC).hour - 12:+d}")
        self.store = MlflowStore(self.mlflow.url)
        environment = environment_for(
            proxy.url,
            self.judge,
            nats_replicas=3 if cluster else 1,
            experiment="chaos",
            timezone=self.zone.key,
            digest_deadline="23:00",
            slack_webhook_url=self.slack.url,
            judge_max_in_flight=IN_FLIGHT,
            judge_rpm=RPM,
            judge_timeout=5,
        )
        super().__init__(environment, self.postgres.create("tracejury"), self.nats.url)

    def scored(self):
        """None are known while the database is down."""
        with suppress(DatabaseUnavailable):
            return self.count(traces, traces.c.state == "scored")
        return 0

    def kill_a_scorer(self):
        up = wait_for(lambda: [each for each in SCORERS if answers(f"{self.url(each)}/healthz")])
        name = self.dice.choice(up)
        self.kill(name)
        time.sleep(3)  # by then only the dead replica's entry in the limits is stale
        with self.db.read() as connection:
            replicas = json.loads(connection.scalar(sa.select(judge_limits.c.state)))["replicas"].values()
        silent = [each for each in replicas if 2.9 < time.time() - each["seen_at"] < 12]
        self.in_flight_at_kills += sum(len(each["calls"]) for each in silent)
        self.start(name)

    def kill_the_reporter(self):
        self.kill("reporter")
        self.start("reporter")

    def kill_the_fetchers(self):
        for name in self.fetchers:
            self.kill(name)
            self.start(name)

    def interrupt(self, server):
        server.stop()
        time.sleep(self.outage)
        server.start()

    def _judging(self, dice):
        faults = [says.fault(429, retry_after=1), says.fault(500), says.garbage(), says.silence()]
        wronged = set()

        def script(request):
            key = hash(request.text)
            # Each request is spoilt at most once: one that always fails would rightly be set aside.
            if key not in wronged and dice.random() < 0.02:
                wronged.add(key)
                return faults[len(wronged) % len(faults)]
            self.paid[key] += 1
            return says.yes()

        return script

    def _spoiling(self, dice):
        def fault(method, path):
            if (
                method in ("POST", "PATCH")
                and path.endswith(("/assessments", "/tags"))
                and dice.random() < 0.01
            ):
                self.dropped += 1
                return "drop reply"
            return None

        return fault


def send_thumbs(fleet, trace_ids, deadline):
    """As an app would: again and again until each is accepted."""
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=fleet.url("feedback"), headers=headers) as client:
        for number, trace_id in enumerate(trace_ids):
            body = {"trace_id": trace_id, "liked": number % 3 > 0, "user": f"user-{number}"}
            while time.monotonic() < deadline:
                time.sleep(0.4)
                with suppress(httpx.HTTPError):
                    if client.post("/v1/feedback", json=body).status_code == 202:
                        break


def log_live(fleet, experiment, numbers):
    """Traces that have just ended, or whose export is up to 20 s late."""
    now_ms = int(time.time() * 1000)
    batch = {
        new_trace_id(): spans_for(each, start_ms=now_ms - each * 1000 - fleet.dice.randrange(1000, 20_000))
        for each in numbers
    }
    fleet.store.log_spans(experiment.id, batch)


def play(fleet, options):
    day = parse_day("yesterday", fleet.zone)
    start_ms, end_ms = bounds_ms(day, fleet.zone)
    experiment = fleet.store.experiment("chaos", create=True)
    ids = [new_trace_id() for _ in range(int(options.traces * (1 - LIVE_SHARE)))]
    for name in (*fleet.fetchers, *SCORERS, "feedback", "reporter"):
        fleet.start(name)
    for first in range(0, len(ids), 50):
        batch = {
            each: spans_for(first + n, start_ms=start_ms) for n, each in enumerate(ids[first : first + 50])
        }
        fleet.store.log_spans(experiment.id, batch)
    fleet.wait_until_up("healthz")
    deadline = time.monotonic() + 300 + options.traces
    rated = fleet.dice.sample(ids, options.traces // 4)
    sender = threading.Thread(target=send_thumbs, args=(fleet, rated, deadline), daemon=True)
    sender.start()
    fleet.command("fetch")

    faults = {"kill -9 a scorer": fleet.kill_a_scorer, "kill -9 the reporter": fleet.kill_the_reporter}
    faults["kill -9 the fetchers"] = fleet.kill_the_fetchers
    if options.cluster:
        faults["kill the NATS leader"] = lambda: fleet.interrupt(fleet.nats.leader())
    else:
        faults |= {"restart NATS": lambda: fleet.interrupt(fleet.nats), "wipe NATS's store": fleet.nats.wipe}
    faults["stop MLflow"] = lambda: fleet.interrupt(fleet.mlflow)
    faults["stop PostgreSQL"] = lambda: fleet.interrupt(fleet.postgres)
    order = [name for _ in range(options.rounds) for name in fleet.dice.sample(list(faults), len(faults))]
    for number, name in enumerate(order, 1):
        due = 0.7 * len(ids) * number / len(order)
        while (scored := fleet.scored()) < due and time.monotonic() < deadline:
            time.sleep(0.2)
        print(f"{scored:5} scored: {name}", flush=True)
        log_live(fleet, experiment, range(len(ids) + number - 1, options.traces, len(order)))
        faults[name]()

    sender.join()
    wait_for(lambda: fleet.slack.messages, deadline - time.monotonic(), "the digest")
    # Slack cannot recognise a repeat, so a kill between its reply and our commit would rightly post again.
    fleet.wait_until_done("deliveries", seconds=60)
    fleet.kill_the_reporter()  # a new one must not send it again
    fleet.wait_until_up("healthz")
    # No digest waits for these, and one whose verdict errored has no work row until its next try.
    wait_for(lambda: fleet.scored() >= options.traces, deadline - time.monotonic(), "the live traces")
    fleet.wait_until_done(seconds=deadline - time.monotonic())
    time.sleep(4)
    return list(fleet.store.infos_between(experiment.id, start_ms, 2 * end_ms)), rated


def findings(fleet, infos, rated):
    """(what, measured, whether it is right)"""
    with fleet.db.read() as connection:
        experiment_id = connection.scalar(sa.select(cursors.c.experiment_id))
        days = [
            of_day(connection, experiment_id, parse_day(each, fleet.zone)) for each in ("yesterday", "today")
        ]
    counts = [each.as_json() for each in days]
    accounting = {name: [day[name] for day in counts] for name in ("found", "scored", "failed", "pending")}
    in_mlflow = fleet.store.client.search_runs([experiment_id], order_by=["tags.date"])
    states = [(run.data.tags["run_kind"], run.info.status) for run in in_mlflow]
    names = [Counter(each.name for each in info.assessments) for info in infos]
    lost = sum(len(each.keys() - {"user_feedback"}) != 11 for each in names)
    untagged = sum("agent.review" not in info.tags for info in infos)
    doubled = sum(each.total() - len(each) for each in names)
    unmirrored = set(rated) ^ {
        info.id for info, each in zip(infos, names, strict=True) if "user_feedback" in each
    }
    starts = sorted(request.at for request in fleet.judge.requests)
    over_rpm = sum(later - earlier < 60 for earlier, later in zip(starts, starts[RPM:], strict=False))
    repeated = fleet.paid.total() - len(fleet.paid)
    return [
        (
            "Accounting of yesterday and today",
            accounting,
            sum(accounting["found"]) == sum(accounting["scored"]) == len(infos),
        ),
        ("Runs in MLflow", states, states == [("manual", "FINISHED"), ("live", "RUNNING")]),
        ("Traces short of an assessment or the tag", lost + untagged, lost + untagged == 0),
        ("Duplicate assessments", f"{doubled}, after {fleet.dropped} dropped replies", doubled == 0),
        ("Thumbs counted", f"{fleet.count(CURRENT)} of {len(rated)}", fleet.count(CURRENT) == len(rated)),
        ("Thumbs missing in MLflow", len(unmirrored), not unmirrored),
        ("Digests", [text.splitlines()[0] for text in fleet.slack.texts], len(fleet.slack.messages) == 1),
        (
            f"Most judge calls in flight, of {IN_FLIGHT}",
            fleet.judge.peak_in_flight,
            fleet.judge.peak_in_flight <= IN_FLIGHT,
        ),
        (f"Calls past {RPM} a minute", over_rpm, over_rpm == 0),
        (
            "Repeated paid calls",
            f"{repeated}, with {fleet.in_flight_at_kills} in flight at the kills",
            repeated <= fleet.in_flight_at_kills,
        ),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traces", type=int, default=2000, help="a quarter of them get a thumb")
    parser.add_argument("--rounds", type=int, default=2, help="how often each fault strikes")
    parser.add_argument("--outage", type=float, default=20, help="seconds that a server stays down")
    parser.add_argument("--cluster", action="store_true", help="three NATS nodes, which lose their leader")
    parser.add_argument(
        "--fetchers", type=int, choices=(1, 2), default=1, help="replicas of the live fetcher"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faults = (options.seed, options.cluster, options.outage, options.fetchers)
    with ExitStack() as servers, Chaos(servers, *faults) as fleet:
        results = findings(fleet, *play(fleet, options))
    for what, measured, right in results:
        print(f"{'ok   ' if right else 'WRONG'} {what}: {measured}")
    sys.exit(not all(right for _, _, right in results))
