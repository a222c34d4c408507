"""CPU time of a digest as days grow, on SQLite. Every question differs and every answer has failed.

Usage: python -m benchmarks.digest
"""

import random
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from tests.support.record import DAY, Record
from tracejury.db.database import Database
from tracejury.settings import load_settings
from tracejury_reporter.digest.build import build_digest
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.digest.slack import to_slack

SYLLABLES = "삼성전자현대차카오네이버금융배당실적환율펀드채권수익보험연대출예"


def measure(home: Path, size: int) -> tuple[float, int]:
    chance = random.Random(size)
    korean = ["".join(chance.sample(SYLLABLES, 3)) for _ in range(300)]
    english = ["".join(chance.sample("abcdefghijklmnopqr", 6)) for _ in range(300)]
    record = Record(Database.open(load_settings(home=home, database_url=f"sqlite:///{home}/record.db")))
    for back in range(8):
        day = DAY - timedelta(days=back)
        asked = record.answers(
            size,
            lambda n: " ".join(chance.sample(korean if n % 2 else english, 8)),
            day=day,
            numeric_grounding="failed",
            compliance="passed",
            latency_ms=900,
        )
        record.thumbs(asked[: size // 10], False, "숫자가 틀려요", day)
    scope, started = record.scope(home=home), time.process_time()
    digest = record.read(build_digest, scope, DAY)
    to_slack(outline(digest, "ko"), {})
    return time.process_time() - started, len(digest.candidates)


if __name__ == "__main__":
    for size in (2_500, 5_000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            seconds, candidates = measure(Path(folder), size)
        print(f"{size:>6,} traces a day, a tenth disliked: {seconds:.2f} s, {candidates:,} candidates")
