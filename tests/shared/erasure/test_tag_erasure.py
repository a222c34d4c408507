import time
from datetime import date

from tests.support.record import Record
from tests.support.runtime import rows, unconnected
from tests.support.tags import by, tagged
from tracejury.db.tables.trends import day_answers
from tracejury.erasure import EXPIRED
from tracejury.erasure.forget import forget
from tracejury.erasure.retention import expire_text
from tracejury_reporter.trends.rollup import catch_up


def counts(record, tag):
    return {value: each["traces"] for value, each in by(record, tag, date(2026, 1, 1)).items()}


def rolled_up(db):
    return b"".join(row.tags for row in rows(db, day_answers))


async def test_values_that_few_people_share_expire_and_the_others_stay(db):
    record = Record(db)
    tagged(record, record.answers(6), version="2.1", account=lambda n: f"zebra-{n}")
    tagged(record, record.answers(6), user="one", version="2.1", account="zebra-often")
    catch_up(db)
    assert b"zebra" in rolled_up(db)
    await expire_text(unconnected(db), lambda: time.time() + 400 * 86_400)
    assert b"zebra" not in rolled_up(db)
    assert catch_up(db) == 1
    assert (counts(record, "version"), counts(record, "account")) == ({"2.1": 12}, {EXPIRED: 12})


def test_a_forgotten_trace_loses_its_tags_and_still_counts(db):
    record, runtime = Record(db), unconnected(db)
    first, *_ = tagged(record, record.answers(3), segment=lambda n: "retail" if n else "zebra")
    catch_up(db)
    assert forget(db, runtime.settings, runtime.masker, "trace", first).erased["tags"] == 1
    assert b"zebra" not in rolled_up(db)
    assert counts(record, "segment") == {"retail": 2, "(not recorded)": 1}
