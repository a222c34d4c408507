"""Steady traffic through the live fetcher: how long after reaching MLflow a trace has its verdicts."""

import argparse
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import sqlalchemy as sa

from benchmarks.speed.servers import Servers
from benchmarks.speed.traces import spans_for
from tests.support.servers import wait_for
from tests.support.traces import new_trace_id
from tracejury.db.tables.scoring import cursors, traces, verdicts

TARGET_SECONDS = 30


def send(store, experiment, number):
    """A trace that ran for about 8 s, a few for minutes, and waited up to 5 s for its exporter's batch."""
    dice, trace_id = random.Random(number), new_trace_id()
    ended_ms = int((time.time() - dice.uniform(0, 5)) * 1000)
    root, *rest = spans_for(number, start_ms=ended_ms - 900 - number * 1000)
    root = replace(root, start_ns=root.start_ns - int(min(dice.lognormvariate(2, 1.2), 1800) * 1e9))
    sent_at = time.time()  # MLflow has it a moment later, so this errs against us
    store.log_spans(experiment.id, {trace_id: [root, *rest]})
    return trace_id, sent_at


def measure(servers, options):
    experiment, count = servers.store.experiment("live", create=True), int(options.rate * options.seconds)
    noon = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
    servers.environment |= {"TRACEJURY_EXPERIMENT": "live", "TRACEJURY_TIMEZONE": noon}
    with servers.fleet(options.scorers) as fleet, ThreadPoolExecutor(8) as pool:
        fleet.start("fetcher")
        wait_for(lambda: fleet.count(cursors, cursors.c.listed_until_ms > (time.time() - 5) * 1000), 180)
        began, cpu, sending = time.monotonic(), fleet.processes["fetcher"].cpu_times(), []
        for number in range(count):
            time.sleep(max(0, began + number / options.rate - time.monotonic()))
            sending.append(pool.submit(send, servers.store, experiment, number))
        sent = dict(each.result() for each in sending)
        used = sum(fleet.processes["fetcher"].cpu_times()[:2]) - sum(cpu[:2])
        wait_for(lambda: fleet.count(traces, traces.c.state == "scored") == count, 600, "the verdicts")
        fleet.wait_until_done("verdicts")
        written = time.time() - max(sent.values())
        times = sa.select(traces.c.id, traces.c.first_seen_at, sa.func.max(verdicts.c.scored_at))
        with fleet.db.read() as connection:
            rows = connection.execute(times.join_from(traces, verdicts).group_by(traces.c.id)).all()
    print(f"{count} traces at {options.rate:g} a second, {options.scorers} scorers, a 200 ms judge")
    for what, column in (("Listed", 1), ("Verdicts stored", 2)):
        waits = sorted(row[column] - sent[row.id] for row in rows)
        median, p95 = waits[len(waits) // 2], waits[int(0.95 * (len(waits) - 1))]
        print(f"{what}: median {median:.1f} s, 95% within {p95:.1f} s, the last after {waits[-1]:.1f} s")
    print(f"All were in MLflow {written:.0f} s after the last one arrived")
    print(f"The fetcher's CPU: {used / count * 1000:.0f} ms a trace")
    share = sum(each <= TARGET_SECONDS for each in waits) / count
    print(f"Verdicts within {TARGET_SECONDS} s: {share:.1%} (target 95%)")
    return share >= 0.95


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=5, help="traces a second")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--scorers", type=int, default=1)
    arguments = parser.parse_args()
    with Servers() as running:
        reached = measure(running, arguments)
    sys.exit(not reached)
