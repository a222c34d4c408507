"""How fast the review pages answer with a million verdicts stored: 10,000 traces on each of ten days.

Usage: python -m benchmarks.review [DATABASE_URL of an empty database]
"""

import os
import random
import statistics
import sys
import tempfile
import time
from datetime import timedelta

from benchmarks.digest import SYLLABLES
from tests.support.browser import signed_in
from tests.support.record import DAY, Record
from tracejury.db.database import Database
from tracejury.db.queries.golden import import_cases
from tracejury.golden.cases import Case
from tracejury.settings import load_settings
from tracejury_reporter.review.reviews import Review, ReviewStatus, save_review

OTHERS = dict.fromkeys(("pii_leak", "tool_response_ok", "tool_call_efficiency"), "passed")
OTHERS |= {"compliance": "passed", "latency_ms": 900, "tokens": 1200, "tool_calls": 2, "llm_calls": 2}


def fill(record: Record) -> str:
    """A tenth of the answers fail, 3% are disliked, 7% are liked, 1,000 are reviewed and 500 cases golden."""
    chance = random.Random(0)
    words = ["".join(chance.sample(SYLLABLES, 3)) for _ in range(300)]

    def text(_: object) -> str:
        return " ".join(chance.sample(words, 8))

    for back in range(10):
        day = DAY - timedelta(days=back)
        passed = record.answers(9_000, text, day=day, **OTHERS)
        failed = record.answers(1_000, text, day=day, numeric_grounding="failed", **OTHERS)
        record.thumbs(passed[-700:], True, day=day)
        for each in passed[:200] + failed[:100]:
            record.thumbs([each], False, f"{text(each)} 숫자가 틀려요", day)
        for each in failed[50:150]:
            record.write(save_review, Review(each, "reviewer", ReviewStatus.TURNED_DOWN))
    record.write(import_cases, "core", [Case(id=str(n), question=text(n)) for n in range(500)], "cases.csv")
    return failed[0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        url = sys.argv[1] if sys.argv[1:] else f"sqlite:///{folder}/record.db"
        os.environ.update(TRACEJURY_HOME=folder, TRACEJURY_DATABASE_URL=url, TRACEJURY_MASK_KEY="benchmark")
        record = Record(Database.open(load_settings()))
        trace_id = fill(record)
        if not record.db.is_sqlite:
            record.write(lambda connection: connection.exec_driver_sql("ANALYZE"))  # as autovacuum would have
        client = signed_in(record.db)
        for path in ("", f"?day={DAY}", "?scorer=compliance", "?status=turned_down", "/next", f"/{trace_id}"):
            times = []
            for _ in range(9):
                wall, cpu = time.perf_counter(), time.process_time()
                client.get(f"/review{path}").raise_for_status()
                times.append((time.perf_counter() - wall, time.process_time() - cpu))
            wall, cpu = (statistics.median(each) * 1000 for each in zip(*times, strict=True))
            print(f"/review{path:<38} {wall:5.0f} ms, of which {cpu:4.0f} ms of this process's CPU")
