"""CPU time, memory and write locks of the digest, the problems and the pages of one large day.

Usage: python -m benchmarks.busy_day [--traces 20000 200000] [--keep FOLDER]

On SQLite. Each step runs in a process of its own, just after a trace of the day has changed, as while
it is being scored.
"""

import argparse
import asyncio
import gc
import multiprocessing
import os
import resource
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas  # noqa: F401 (a reporter imports these as it starts)
import scipy.stats  # noqa: F401

from benchmarks.locks import Timed
from benchmarks.pages import load
from tests.support.browser import signed_in
from tests.support.record import DAY, Record
from tests.support.runtime import unconnected
from tracejury.db.tables.scoring import runs, traces, verdicts, work
from tracejury.erasure.retention import expire_text
from tracejury.settings import load_settings
from tracejury_reporter.delivery.editions import issue
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.digest.slack import to_slack
from tracejury_reporter.problems.filing import file_changes
from tracejury_reporter.problems.free_text import group_new_text
from tracejury_reporter.problems.listing import list_problems
from tracejury_reporter.trends.rollup import catch_up
from tracejury_reporter.web.rendering import templates
from tracejury_scorer.writeback.withholding import settle

STEPS = {
    "Filing the day's failures under problems": lambda record, _: file_changes(record.db, record.scope()),
    "Grouping their reasons": lambda record, _: group_new_text(record.db, record.scope()),
    "Rolling the day up, in the background": lambda record, _: catch_up(record.db),
    "Front page": lambda _, client: client.get(f"/?until={DAY}").raise_for_status(),
    "Problems page": lambda _, client: client.get(f"/problems?until={DAY}").raise_for_status(),
    "Tools page": lambda _, client: client.get(f"/tools?until={DAY}").raise_for_status(),
    "`tracejury problems`": lambda record, _: record.read(list_problems, record.scope(), DAY, DAY).as_json(),
    "Digest, of a day that has changed since its roll-up": lambda record, _: to_slack(
        outline(record.digest(), "en"), {}
    ),
    "Issuing that digest": lambda record, _: issue(record.db, record.scope(), DAY),
    "Releasing the day's withheld verdicts": lambda record, _: asyncio.run(settle(record.db, "run")),
    "Expiring the day's text": lambda record, _: expire(record),
}


def expire(record):
    with record.db.engine.begin() as connection:  # the day's verdicts have reached MLflow
        connection.execute(work.delete())
    asyncio.run(expire_text(unconnected(record.db), lambda: time.time() + 1000 * 86_400))


def opened(path):
    return Record(Timed.open(load_settings(database_url=f"sqlite:///{path}")))


def fill(path, size):
    load(record := opened(path), 1, size)
    run = {"id": "run", "experiment_id": record.experiment.id, "day": DAY, "traffic": "production"}
    run |= dict.fromkeys(("name", "kind", "trigger", "redo"), "") | {"left_out": {}}
    run |= dict.fromkeys(("queued", "priority", "created_at", "revision", "summarised"), 0)
    with record.db.write() as connection:
        connection.execute(runs.insert().values(run))
        connection.execute(verdicts.update().filter_by(scorer="compliance").values(withheld=True))
    record.db.close()


def step(path, name):
    """Seconds of CPU, megabytes by which the process's peak grew, and the longest write in milliseconds."""
    record = opened(path)
    client = signed_in(record.db)
    one = traces.select().with_only_columns(traces.c.id).limit(1).scalar_subquery()
    record.write(lambda connection: connection.execute(traces.update().filter_by(id=one).values(detail=name)))
    record.db.longest = record.db.longest_cpu = 0
    gc.freeze()  # as a reporter does once it has started
    before, began = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    STEPS[name](record, client)
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    return time.process_time() - began, grown, record.db.longest * 1000, record.db.longest_cpu * 1000


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--traces", type=int, nargs=2, default=[20_000, 200_000])
    parser.add_argument("--keep", metavar="FOLDER", help="keeps the filled databases for the next run")
    options = parser.parse_args()
    for template in templates().list_templates():
        templates().get_template(template)
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"TRACEJURY_HOME": home, "TRACEJURY_MASK_KEY": "a key for this benchmark and no more"}
        paths = [Path(home) / f"{size}.db" for size in options.traces]
        for path, size in zip(paths, options.traces, strict=True):
            if not (filled := Path(options.keep or home) / path.name).exists():
                apart(fill, filled, size)
            if options.keep:
                shutil.copy(filled, path)
        sizes = " | ".join(f"{size:,} traces" for size in options.traces)
        print(f"| CPU and memory | {sizes} | Times the CPU, the memory | Longest write, of the larger |")
        print("|---|---:|---:|---:|---:|")
        for name in STEPS:
            small, large = (apart(step, path, name) for path in paths)
            cells = " | ".join(f"{seconds:.2f} s, {memory:,.0f} MB" for seconds, memory, *_ in (small, large))
            times = f"{large[0] / small[0]:.1f}, {large[1] / max(small[1], 1):.1f}"
            lock = f"{large[2]:.0f} ms, of CPU {large[3]:.0f}" if large[2] else "none"
            print(f"| {name} | {cells} | {times} | {lock} |", flush=True)
