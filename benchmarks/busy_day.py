"""CPU time and memory of the digest, the problems and the pages of one large day while it is being scored.

Usage: python -m benchmarks.busy_day [--traces 20000 200000] [--keep FOLDER]

On SQLite. Each step runs in a process of its own, just after a trace of the day has changed.
"""

import argparse
import gc
import multiprocessing
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas  # noqa: F401 (a reporter imports these as it starts)
import scipy.stats  # noqa: F401

from benchmarks.pages import load
from tests.support.browser import signed_in
from tests.support.record import DAY, Record
from tracejury.db.database import Database
from tracejury.db.tables.scoring import traces
from tracejury.settings import load_settings
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.digest.slack import to_slack
from tracejury_reporter.problems.filing import file_changes
from tracejury_reporter.problems.listing import list_problems
from tracejury_reporter.trends.rollup import catch_up
from tracejury_reporter.web.rendering import templates

STEPS = {
    "Filing the day's failures under problems": lambda record, _: file_changes(record.db, record.scope()),
    "Rolling the day up, in the background": lambda record, _: catch_up(record.db),
    "Front page": lambda _, client: client.get(f"/?until={DAY}").raise_for_status(),
    "Problems page": lambda _, client: client.get(f"/problems?until={DAY}").raise_for_status(),
    "Tools page": lambda _, client: client.get(f"/tools?until={DAY}").raise_for_status(),
    "`tracejury problems`": lambda record, _: record.read(list_problems, record.scope(), DAY, DAY).as_json(),
    "Digest, of a day that has changed since its roll-up": lambda record, _: to_slack(
        outline(record.digest(), "en"), {}
    ),
}


def opened(path):
    return Record(Database.open(load_settings(database_url=f"sqlite:///{path}")))


def fill(path, size):
    load(opened(path), 1, size)


def step(path, name):
    """Seconds of CPU, and megabytes by which the process's peak grew."""
    record = opened(path)
    client = signed_in(record.db)
    one = traces.select().with_only_columns(traces.c.id).limit(1).scalar_subquery()
    record.write(lambda connection: connection.execute(traces.update().filter_by(id=one).values(detail=name)))
    gc.freeze()  # as a reporter does once it has started
    before, began = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    STEPS[name](record, client)
    return time.process_time() - began, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--traces", type=int, nargs=2, default=[20_000, 200_000])
    parser.add_argument(
        "--keep", metavar="FOLDER", help="keeps the databases, whose failures are filed only once"
    )
    options = parser.parse_args()
    for template in templates().list_templates():
        templates().get_template(template)
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"TRACEJURY_HOME": home, "TRACEJURY_MASK_KEY": "a key for this benchmark and no more"}
        paths = [Path(options.keep or home) / f"{size}.db" for size in options.traces]
        for path, size in zip(paths, options.traces, strict=True):
            if not path.exists():
                apart(fill, path, size)
        print(
            "| CPU and memory | {:,} traces | {:,} traces | Times the CPU, the memory |".format(
                *options.traces
            )
        )
        print("|---|---:|---:|---:|")
        for name in STEPS:
            small, large = (apart(step, path, name) for path in paths)
            cells = " | ".join(f"{seconds:.2f} s, {memory:,.0f} MB" for seconds, memory in (small, large))
            print(
                f"| {name} | {cells} | {large[0] / small[0]:.1f}, {large[1] / max(small[1], 1):.1f} |",
                flush=True,
            )
