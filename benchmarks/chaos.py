"""`make chaos`: traces and thumbs through a fleet whose parts fail. Seeded, bounded, all on loopback."""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import sqlalchemy as sa

from benchmarks.speed.traces import spans_for
from tests.support import judge as says
from tests.support.nats_cluster import NatsCluster
from tests.support.proxy import Proxy
from tests.support.servers import (
    OFFLINE,
    MlflowServer,
    NatsServer,
    PostgresServer,
    answers,
    free_port,
    wait_for,
)
from tests.support.slack import SlackServer
from tests.support.traces import new_trace_id
from tracejury.days import bounds_ms, parse_day
from tracejury.db.database import Database, DatabaseUnavailable
from tracejury.db.queries.thumbs import CURRENT
from tracejury.db.tables.judge import judge_gate
from tracejury.db.tables.scoring import traces, work
from tracejury.tracking.client import MlflowStore

TRACEJURY = Path(sys.executable).with_name("tracejury")
IN_FLIGHT, RPM = 12, 2400
_EXPECTED = re.compile(r'"level": "(info|warning)"')
SCORERS = ("scorer-1", "scorer-2", "scorer-3")


class Fleet(ExitStack):
    def __init__(self, seed, cluster, outage):
        super().__init__()
        self.dice, self.outage = random.Random(seed), outage
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o755)
        self.postgres = self.enter_context(PostgresServer(self.folder / "postgres"))
        self.nats = self.enter_context((NatsCluster if cluster else NatsServer)(self.folder / "nats"))
        self.mlflow = self.enter_context(MlflowServer(self.folder / "mlflow"))
        self.slack = self.enter_context(SlackServer())
        self.judge = self.enter_context(says.StandInJudge(delay=0.05))
        self.judge.script, self.paid, self.dropped = self._judging(random.Random(seed)), Counter(), 0
        proxy = self.enter_context(Proxy(self.mlflow.url, self._spoiling(random.Random(seed))))
        # A zone where it is about noon, so that no midnight or deadline falls into the run.
        self.zone = ZoneInfo(f"Etc/GMT{datetime.now(UTC).hour - 12:+d}")
        url = self.postgres.create("tracejury")
        self.db, self.store = Database(url), MlflowStore(self.mlflow.url)
        settings = {
            "database_url": url,
            "nats_url": self.nats.url,
            "nats_replicas": 3 if cluster else 1,
            "experiment": "chaos",
            "timezone": self.zone.key,
            "digest_deadline": "23:00",
            "slack_webhook_url": self.slack.url,
            "judge_max_in_flight": IN_FLIGHT,
            "judge_rpm": RPM,
            "judge_timeout": 5,
            "mask_key": "a key for the chaos run",
            "feedback_token": "a-feedback-token-for-the-chaos-run",
            "review_token": "a-review-token-for-the-chaos-run",
        }
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("TRACEJURY_")},
            **{f"TRACEJURY_{name.upper()}": str(value) for name, value in settings.items()},
            **OFFLINE,
            **self.judge.environment,
            "MLFLOW_TRACKING_URI": proxy.url,
        }
        self.ports = {name: free_port() for name in (*SCORERS, "feedback", "reporter")}
        self.processes, self.in_flight_at_kills = {}, 0
        self.callback(lambda: [self.kill(name) for name in list(self.processes)])

    def start(self, name):
        command = [TRACEJURY, "serve", name.partition("-")[0], "--port", str(self.ports[name])]
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)

    def wait_until_up(self):
        def all_answer():
            assert all(each.poll() is None for each in self.processes.values()), "a service ended by itself"
            return all(answers(f"http://127.0.0.1:{port}/healthz") for port in self.ports.values())

        wait_for(all_answer, 180, "the services")

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def command(self, *arguments):
        done = subprocess.run([TRACEJURY, *arguments, "--json"], env=self.environment, capture_output=True)
        return json.loads(done.stdout)

    def count(self, source, *where):
        with suppress(DatabaseUnavailable), self.db.read() as connection:
            return connection.scalar(sa.select(sa.func.count()).select_from(source).where(*where))

    def kill_a_scorer(self):
        up = wait_for(
            lambda: [each for each in SCORERS if answers(f"http://127.0.0.1:{self.ports[each]}/healthz")]
        )
        name = self.dice.choice(up)
        self.kill(name)
        time.sleep(3)  # by then only the dead replica's entry in the gate is stale
        with self.db.read() as connection:
            replicas = json.loads(connection.scalar(sa.select(judge_gate.c.state)))["replicas"].values()
        silent = [each for each in replicas if 2.9 < time.time() - each["seen_at"] < 12]
        self.in_flight_at_kills += sum(len(each["calls"]) for each in silent)
        self.start(name)

    def kill_the_reporter(self):
        self.kill("reporter")
        self.start("reporter")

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
    headers = {"Authorization": f"Bearer {fleet.environment['TRACEJURY_FEEDBACK_TOKEN']}"}
    with httpx.Client(base_url=f"http://127.0.0.1:{fleet.ports['feedback']}", headers=headers) as client:
        for number, trace_id in enumerate(trace_ids):
            body = {"trace_id": trace_id, "liked": number % 3 > 0, "user": f"user-{number}"}
            while time.monotonic() < deadline:
                time.sleep(0.4)
                with suppress(httpx.HTTPError):
                    if client.post("/v1/feedback", json=body).status_code == 202:
                        break


def play(fleet, options):
    day = parse_day("yesterday", fleet.zone)
    start_ms, end_ms = bounds_ms(day, fleet.zone)
    experiment, ids = (
        fleet.store.experiment("chaos", create=True),
        [new_trace_id() for _ in range(options.traces)],
    )
    for name in fleet.ports:
        fleet.start(name)
    for first in range(0, len(ids), 50):
        batch = {
            each: spans_for(first + n, start_ms=start_ms) for n, each in enumerate(ids[first : first + 50])
        }
        fleet.store.log_spans(experiment.id, batch)
    fleet.wait_until_up()
    deadline = time.monotonic() + 300 + options.traces
    rated = fleet.dice.sample(ids, options.traces // 4)
    sender = threading.Thread(target=send_thumbs, args=(fleet, rated, deadline), daemon=True)
    sender.start()
    fleet.command("fetch")

    faults = {"kill -9 a scorer": fleet.kill_a_scorer, "kill -9 the reporter": fleet.kill_the_reporter}
    if options.cluster:
        faults["kill the NATS leader"] = lambda: fleet.interrupt(fleet.nats.leader())
    else:
        faults |= {"restart NATS": lambda: fleet.interrupt(fleet.nats), "wipe NATS's store": fleet.nats.wipe}
    faults["stop MLflow"] = lambda: fleet.interrupt(fleet.mlflow)
    faults["stop PostgreSQL"] = lambda: fleet.interrupt(fleet.postgres)
    order = [name for _ in range(options.rounds) for name in fleet.dice.sample(list(faults), len(faults))]
    for number, name in enumerate(order, 1):
        due = 0.7 * options.traces * number / len(order)
        while (
            scored := fleet.count(traces, traces.c.state == "scored") or 0
        ) < due and time.monotonic() < deadline:
            time.sleep(0.2)
        print(f"{scored:5} scored, {fleet.count(work)} events owed: {name}", flush=True)
        faults[name]()

    sender.join()
    wait_for(lambda: fleet.slack.messages, deadline - time.monotonic(), "the digest")
    # Slack cannot recognise a repeat, so a kill between its reply and our commit would rightly post again.
    wait_for(lambda: fleet.count(work, work.c.topic == "deliveries") == 0, what="the delivery's commit")
    fleet.kill_the_reporter()  # a new one must not send it again
    fleet.wait_until_up()
    wait_for(lambda: time.sleep(1) or fleet.count(work) == 0, deadline - time.monotonic(), "the write-back")
    time.sleep(4)
    return list(fleet.store.infos_between(experiment.id, start_ms, end_ms)), rated


def findings(fleet, infos, rated):
    """(what, measured, whether it is right)"""
    status, count = fleet.command("status"), len(infos)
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
    accounting = {name: status[name] for name in ("found", "scored", "failed", "pending")}
    return [
        ("Accounting", accounting, status["found"] == status["scored"] == count),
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
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with Fleet(options.seed, options.cluster, options.outage) as fleet:
        try:
            results = findings(fleet, *play(fleet, options))
        finally:
            for log in sorted(fleet.folder.glob("*.log")):
                errors = [line for line in log.read_text().splitlines() if not _EXPECTED.search(line)]
                print(
                    *(f"{log.stem}: {line[:1500]}\n" for line in errors[-8:]), sep="", end="", file=sys.stderr
                )
    for what, measured, right in results:
        print(f"{'ok   ' if right else 'WRONG'} {what}: {measured}")
    sys.exit(not all(right for _, _, right in results))
