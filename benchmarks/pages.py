"""How long the trends pages take with a million verdicts stored. Every figure is a page's first request.

Usage: python -m benchmarks.pages [--days 90] [--postgres URL]

With a URL it also measures on PostgreSQL, as a superuser, in a database that it makes and drops.
"""

import argparse
import multiprocessing
import os
import random
import tempfile
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import httpx
import sqlalchemy as sa

from tests.support.browser import TOKEN, pages, served
from tests.support.golden_results import golden_run
from tests.support.record import DAY, Record
from tracejury.days import bounds_ms
from tracejury.db.database import Database
from tracejury.db.tables.scoring import traces, verdicts
from tracejury.settings import load_settings
from tracejury_reporter.delivery.editions import issue
from tracejury_reporter.experiments import ledger
from tracejury_reporter.problems.filing import file_changes
from tracejury_reporter.trends.rollup import catch_up

TRACES, CASES = 100_000, 100
# One scorer fails so seldom that a page of its failures must search many days.
FAILING = {
    "numeric_grounding": 8,
    "tool_response_ok": 15,
    "pii_leak": 0.1,
    "relevance_to_query": 4,
    "compliance": 2,
}
MEASURED = {"latency_ms": 3000, "total_tokens": 2500, "cost_usd": 0.004, "tool_calls": 2, "llm_calls": 3}
TAGS = {
    "model": "size_bytes / 31 % 2",
    "prompt": "started_ms % 400000 * 15 / {size}",
    "segment": "size_bytes / 37 % 5",
    "branch": "size_bytes / 41 % 30",
    "request_id": "id",
}


def load(record, days, size=TRACES):
    """The traces come from Python. The rest is derived from them in SQL, which is many times faster."""
    chance = random.Random(0)
    zone = load_settings().zone
    midnights = [(day := DAY - timedelta(back), bounds_ms(day, zone)[0]) for back in reversed(range(days))]
    rows = [
        {"id": f"tr-{chance.getrandbits(128):032x}", "day": midnights[n * days // size][0]}
        | {
            "started_ms": midnights[n * days // size][1] + n,
            "size_bytes": chance.getrandbits(30),
            "source_state": "OK" if n % 200 else "ERROR",
        }
        for n in range(size)
    ]
    same = {"experiment_id": record.experiment.id, "traffic": "production", "state": "scored"}
    same |= {"tags_known": True}
    scorers = [
        f"('{name}', '{'judge' if n > 2 else 'code'}', {int(share * 100)}, NULL, {11 + n})"
        for n, (name, share) in enumerate(FAILING.items())
    ] + [
        f"('{name}', 'measurement', NULL, {usual}, {21 + n})"
        for n, (name, usual) in enumerate(MEASURED.items())
    ]
    derived = [
        f"""WITH scorers (name, kind, failing, usual, salt) AS (VALUES {", ".join(scorers)})
        INSERT INTO verdicts (trace_id, scorer, version, kind, status, value, reason, judge_model, scored_at)
        SELECT id, name, 'v1', kind,
            CASE WHEN size_bytes / salt % 10000 < failing THEN 'failed' WHEN failing > 0 THEN 'passed' END,
            CASE WHEN usual < 9 AND usual > 1 THEN size_bytes / salt % (2 * usual)
                ELSE usual * (0.2 + size_bytes / salt % 10007 / 5000.0) END,
            CASE WHEN failing > 0 THEN '{"A sentence of the reasons for this verdict. " * 3}' ELSE '' END,
            CASE WHEN kind = 'judge' THEN 'a-model' END, 0
        FROM (SELECT * FROM traces ORDER BY started_ms LIMIT {size}) t CROSS JOIN scorers""",
        f"""INSERT INTO turns (trace_id, question, answer, context)
        SELECT id, 'What about stock ' || size_bytes % 3000 || '?', '{"Words. " * 50}', '{{}}' FROM traces""",
        """WITH places (n) AS (VALUES (1), (2)) INSERT INTO tool_calls
        SELECT id, n, 'tool_' || size_bytes / n % 12, size_bytes % 300 > 0, size_bytes / n % 7 > 0,
            size_bytes % 900 FROM traces CROSS JOIN places""",
        *(
            f"INSERT INTO trace_tags SELECT id, '{name}', '' || ({value.format(size=size)}) FROM traces"
            for name, value in TAGS.items()
        ),
        "UPDATE traces SET user_hash = 'user ' || size_bytes / 7 % 20000",
        """INSERT INTO rated_answers (trace_id, experiment_id, day, golden, read_at)
        SELECT id, experiment_id, day, false, 0 FROM traces WHERE started_ms % 10 = 0""",
        """INSERT INTO thumbs (trace_id, "user", liked, reason, given_at, recorded_at)
        SELECT id, 'a user', size_bytes % 5 > 0, 'The figure is wrong', 0, 0
        FROM traces WHERE started_ms % 10 = 0""",
    ]
    with record.db.write() as connection:
        if record.db.is_sqlite:
            connection.exec_driver_sql("PRAGMA cache_size = -400000")
        else:  # a key check and a trigger for each of a million rows would take most of a minute
            connection.exec_driver_sql("SET LOCAL session_replication_role = replica")
        connection.execute(traces.insert().values(**same, first_seen_at=0), rows)
        for statement in derived:
            connection.execute(sa.text(statement))
        assert connection.scalar(sa.select(sa.func.count()).select_from(verdicts)) == 10 * size


def add_runs_and_digests(record, days):
    from tracejury_reporter.experiments.comparison import compare

    chance = random.Random(1)

    def outcomes(rate):
        return {f"case-{n}": [chance.random() < rate for _ in range(3)] for n in range(CASES)}

    earlier = None
    for night in (DAY - timedelta(back) for back in reversed(range(days))):
        earlier = golden_run(record, outcomes(0.9), night=night, run_kind="daily", baseline_id=earlier)
    for variant, rate in (("before", 0.8), ("after", 0.9)):
        golden_run(record, outcomes(rate), variant=variant, traced=True)
    summary = record.read(compare, load_settings(), "before", "after").summary()
    for number in range(50):
        record.write(ledger.append, summary, "an author", f"Hypothesis {number}")
    record.fetched(DAY - timedelta(1))
    issue(record.db, record.scope(), DAY - timedelta(1))


def visit(url):
    """In a new process, as a reporter that has just been started on days that were never rolled up."""
    db, figures, period = Database(url), {}, f"days=90&until={DAY}"
    addresses = {
        "Front page, 90 days": f"/?{period}",
        "Front page, 30 days": f"/?until={DAY}",
        "Problems, 30 days": f"/problems?until={DAY}",
        "Tools": f"/tools?until={DAY}",
        "By tag, 90 days": f"/breakdown?{period}&tag=segment",
        "By tag, 90 days, 21 values": f"/breakdown?{period}&tag=branch",
        "By tag, 30 days": f"/breakdown?until={DAY}&tag=segment",
        "Failing traces, a late page": f"/failures?{period}&scorer=tool_response_ok&page=500",
        "Failing traces of a rare fault": f"/failures?{period}&scorer=pii_leak",
        "Golden runs, 90 nights": f"/golden?{period}",
        "Comparison": "/compare?a=before&b=after",
        "Ledger": "/ledger",
        "List of digests": f"/digests?{period}",
        "Digest, as issued": f"/digests/{DAY - timedelta(1)}?edition=issued",
        "Digest, as the day stands": f"/digests/{DAY - timedelta(1)}",
    }

    @contextmanager
    def timed(name):
        wall, cpu = time.perf_counter(), time.process_time()
        yield
        figures[name] = (time.perf_counter() - wall, time.process_time() - cpu)

    with httpx.Client(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False, timeout=60) as client:
        app, wall, cpu = pages(db), time.perf_counter(), time.process_time()
        with served(app) as address:
            figures["Start-up, with no day rolled up"] = (
                time.perf_counter() - wall,
                time.process_time() - cpu,
            )
            # What start-up had no time for, a reporter's chore does within the next seconds.
            if left := catch_up(db):
                print(f"Start-up left {left} days to roll up on {db.url.get_backend_name()}.")
            for name, path in addresses.items():
                with timed(name):
                    client.get(address + path).raise_for_status()
            with db.write() as connection:
                connection.execute(traces.update().where(traces.c.day == DAY).values(detail="changed"))
            with timed("Front page, 90 days, while one is being scored"):
                client.get(f"{address}/?{period}").raise_for_status()
    return figures


def measure(url, days):
    record = Record(Database.open(load_settings(database_url=url)))
    load(record, days)
    if not record.db.is_sqlite:  # the triggers were off
        queue = "INSERT INTO unfiled (experiment_id, trace_id) SELECT experiment_id, id FROM traces"
        record.write(lambda connection: connection.exec_driver_sql(f"{queue}; ANALYZE"))
    file_changes(record.db, record.scope())
    add_runs_and_digests(record, days)
    if not record.db.is_sqlite:
        with record.db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")  # as autovacuum would have, over those days
    record.db.close()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(visit, url).result()


@contextmanager
def new_database(url):
    admin, name = Database(url).engine, f"pages_{uuid.uuid4().hex}"
    with admin.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield admin.url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--days", type=int, default=90, help="that the verdicts are spread over")
    parser.add_argument("--postgres", metavar="URL")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"TRACEJURY_HOME": home, "TRACEJURY_MASK_KEY": "a key for this benchmark and no more"}
        results = {"SQLite": measure(f"sqlite:///{home}/record.db", options.days)}
        if options.postgres:
            with new_database(options.postgres) as made:
                results["PostgreSQL"] = measure(made, options.days)
    print(f"| Milliseconds, and in brackets the reporter's CPU | {' | '.join(results)} |")
    print(f"|---|{'---:|' * len(results)}")
    for name in results["SQLite"]:
        cells = (f"{1000 * each[name][0]:,.0f} ({1000 * each[name][1]:,.0f})" for each in results.values())
        print(f"| {name} | {' | '.join(cells)} |")
