"""A fetch of a very large day from a stand-in listing: memory, write locks, and a kill -9 half-way."""

import argparse
import hashlib
import json
import os
import resource
import signal
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from functools import partial
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from benchmarks.fleet import environment_for, new_folder
from benchmarks.locks import Timed
from tests.support.servers import MlflowServer, NatsServer, PostgresServer
from tracejury.days import bounds_ms
from tracejury.db.database import Database
from tracejury.db.queries.accounting import of_run
from tracejury.db.tables.scoring import runs, work
from tracejury.settings import load_settings
from tracejury.tracking.client import MlflowStore
from tracejury.tracking.trace import TraceInfo
from tracejury_cli.scoring_days import fetch_only
from tracejury_cli.wiring import with_runtime
from tracejury_fetcher.app import DayOrder

DAY = date(2026, 10, 26)
START_MS, END_MS = bounds_ms(DAY, ZoneInfo("Asia/Seoul"))


class Listing(MlflowStore):
    """A real server's experiments and runs, and made-up traces: three to a millisecond, with random ids."""

    def __init__(self, count, at_each):
        super().__init__(os.environ["MLFLOW_TRACKING_URI"])
        self.count, self.at_each, self.listed = count, at_each, 0

    def infos_between(self, experiment_id, start_ms, end_ms, where="", page=500, newest_first=False):
        for number in range(self.count):
            at = END_MS - 1 - number // 3 * 3 * (END_MS - START_MS) // self.count
            if start_ms <= at < end_ms:
                self.at_each()
                self.listed += 1
                trace_id = f"tr-{hashlib.sha256(str(number).encode()).hexdigest()[:32]}"
                yield TraceInfo(
                    trace_id, experiment_id, at, "OK", 900, {}, {"mlflow.trace.sizeBytes": "12000"}
                )


async def fetch(count, killed_after, runtime):
    """One process's part. It prints its figures, also just before it is killed."""
    began, first_event = time.monotonic(), []

    def report():
        figures = {
            "listed": store.listed,
            "listed when the first event went out": first_event[0] if first_event else None,
            "peak MB": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024),
            "longest write, ms": round(db.longest * 1000),
            "most CPU in a write, ms": round(db.longest_cpu * 1000),
            "seconds": round(time.monotonic() - began),
            "CPU seconds": round(time.process_time()),
        }
        print(json.dumps(figures), flush=True)

    def die_when_due():
        if store.listed == killed_after:
            report()
            os.kill(os.getpid(), signal.SIGKILL)

    async def publish(subject, event, really=runtime.bus.publish):
        first_event[:] = first_event or [store.listed]
        await really(subject, event)

    db, store = Timed.open(runtime.settings), Listing(count, die_when_due)
    db.longest = db.longest_cpu = 0  # opening it is no part of a fetch
    runtime.bus.publish = publish
    await fetch_only(replace(runtime, db=db, store=store), DayOrder(DAY))
    report()


def measure(options):
    with ExitStack() as stack:
        folder, name = new_folder(stack), f"fetch-{uuid.uuid4().hex[:8]}"
        mlflow = options.mlflow or stack.enter_context(MlflowServer(folder / "mlflow")).url
        url = f"sqlite:///{folder / 'fetch.db'}"
        if options.postgres:
            url = stack.enter_context(PostgresServer(folder / "postgres")).create("tracejury")
        nats = stack.enter_context(NatsServer(folder / "nats"))
        MlflowStore(mlflow).experiment(name, create=True)
        environment = environment_for(
            mlflow, home=folder, database_url=url, nats_url=nats.url, experiment=name, timezone="Asia/Seoul"
        )
        parts = []
        for what, killed_after in (("Until the kill", options.ids // 2 + 100), ("After it", -1)):
            command = [sys.executable, "-m", "benchmarks.fetch", "--ids", str(options.ids)]
            done = subprocess.run(
                [*command, f"--part={killed_after}"], env=environment, stdout=subprocess.PIPE, text=True
            )
            parts.append(json.loads(done.stdout))
            print(f"{what}: {done.stdout}", end="", flush=True)
        db = Database(url)
        stack.callback(db.close)
        with db.read() as connection:
            made = connection.scalars(sa.select(runs.c.id)).all()
            accounting = of_run(connection, made[0])
            once = sa.select(sa.func.count()).where(work.c.topic == "traces", work.c.revision == 1)
            queued = connection.scalar(once.where(work.c.published_at.is_not(None)))
    return {
        "One run": len(made) == 1,
        "Every id counted, queued and published once": accounting.found == queued == options.ids,
        "Less than a page listed twice": sum(each["listed"] for each in parts) < options.ids + 500,
        "Events from the first page": parts[0]["listed when the first event went out"] <= 500,
        "Under 300 MB": max(each["peak MB"] for each in parts) < 300,
        "No write over 250 ms": max(each["longest write, ms"] for each in parts) <= 250,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ids", type=int, default=1_000_000)
    parser.add_argument("--postgres", action="store_true", help="instead of SQLite")
    parser.add_argument("--mlflow", metavar="URL", help="a server that is running already")
    parser.add_argument("--part", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.part is not None:
        sys.exit(with_runtime(load_settings(), partial(fetch, options.ids, options.part)))
    results = measure(options)
    for what, right in results.items():
        print(f"{'ok    ' if right else 'MISSED'} {what}")
    sys.exit(not all(results.values()))
