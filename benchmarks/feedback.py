"""The feedback service under a steady load that ends in kill -9: `python -m benchmarks.feedback`.

It starts its own MLflow and NATS. TRACEJURY_DATABASE_URL may name an empty database in place of SQLite.
"""

import argparse
import asyncio
import os
import statistics
import sys
import time
from contextlib import ExitStack

import aiohttp
import sqlalchemy as sa

from benchmarks.fleet import TOKEN, Fleet, environment_for, new_folder
from tests.support.servers import MlflowServer, NatsServer
from tests.support.traces import log_turns, now_ms
from tracejury.tracking.client import MlflowStore
from tracejury_reporter.thumbs import CURRENT

REASON = "어제 종가를 알려줬어요. 010-1234-5678로 연락 주세요 👎"


async def load(url, trace_ids, rate, seconds, kill):
    """Requests leave on a schedule and are timed from it, so a slow reply cannot hide those behind it.

    Returns the latency of each accepted request by its number. The last 50 straddle the kill.
    """
    accepted, count = {}, rate * seconds

    async def send(session, number, due):
        thumb = {
            "trace_id": trace_ids[number % len(trace_ids)],
            "user": f"u{number}",
            "liked": number % 3 > 0,
        }
        try:
            async with session.post("/v1/feedback", json=thumb | {"reason": REASON}) as reply:
                if reply.status == 202:
                    accepted[number] = time.monotonic() - due
                await reply.read()
        except aiohttp.ClientError:
            pass  # never accepted, so nothing was promised

    headers = {"Authorization": f"Bearer {TOKEN}"}
    async with aiohttp.ClientSession(url, headers=headers) as session:
        start = time.monotonic()
        async with asyncio.TaskGroup() as group:
            for number in range(count + 50):
                due = start + number / rate
                await asyncio.sleep(due - time.monotonic())
                group.create_task(send(session, number, due))
                if number == count + 40:
                    kill()
    return accepted


def measure(fleet, store, rate, seconds, traces):
    experiment = store.experiment("feedback", create=True)
    batches = (log_turns(store, experiment, [now_ms()] * 100) for _ in range(max(traces // 100, 1)))
    trace_ids = [each for batch in batches for each in batch]
    fleet.start("feedback")
    fleet.wait_until_up()
    service, cpu = fleet.processes["feedback"], []

    def note_cpu():
        cpu.append(sum(service.cpu_times()[:2]))

    def kill():
        note_cpu()
        fleet.kill("feedback")

    note_cpu()
    accepted = asyncio.run(load(fleet.url("feedback"), trace_ids, rate, seconds, kill))
    steady = [latency * 1000 for number, latency in accepted.items() if number < rate * seconds]
    cuts = statistics.quantiles(steady, n=100)
    print(f"accepted {len(steady):,} of {rate * seconds:,} at {rate} a second, on {len(trace_ids):,} traces")
    print(f"p50 {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms, slowest {max(steady):.0f} ms")
    print(f"the service used {(cpu[1] - cpu[0]) / seconds:.0%} of a core", flush=True)
    fleet.start("feedback")
    fleet.wait_until_up()
    restarted = time.monotonic()
    fleet.wait_until_done()
    drained = time.monotonic() - restarted

    with fleet.db.read() as connection:
        counted = set(connection.scalars(sa.select(CURRENT.c.user)))
    infos = store.infos_between(experiment.id, 0, now_ms())
    mirrored = [each.source_id for info in infos for each in info.assessments]
    promised = {f"u{number}" for number in accepted}
    faults = len(promised - counted), len(promised - set(mirrored)), len(mirrored) - len(set(mirrored))
    print("after kill -9: {} lost, {} missing in MLflow, {} there twice".format(*faults))
    print(f"the backlog was in MLflow {drained:.0f} s after the restart")
    return not any(faults) and len(steady) == rate * seconds and cuts[98] < 100


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, default=300)
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--traces", type=int, default=2000)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = new_folder(stack)
        mlflow = stack.enter_context(MlflowServer(folder / "mlflow"))
        nats = stack.enter_context(NatsServer(folder / "nats"))
        database = os.environ.get("TRACEJURY_DATABASE_URL", f"sqlite:///{folder}/tracejury.db")
        environment = environment_for(mlflow.url, experiment="feedback")
        fleet = stack.enter_context(Fleet(environment, database, nats.url))
        met = measure(fleet, MlflowStore(mlflow.url), options.rate, options.seconds, options.traces)
    sys.exit(not met)


if __name__ == "__main__":
    main()
