import asyncio
import json
import time
from datetime import date

import pytest

from tests.support.meanwhile import before_writing
from tests.support.record import Record
from tests.support.runtime import rows, runtime_for, unconnected
from tests.support.tags import by, tagged
from tracejury.db.tables.digests import digests
from tracejury.db.tables.scoring import verdicts
from tracejury.db.tables.trends import day_answers, day_figures
from tracejury.erasure import ERASED, EXPIRED
from tracejury.erasure.forget import forget
from tracejury.erasure.retention import expire_text
from tracejury.erasure.stream import remove_digests
from tracejury_reporter.changes.model import Change, News
from tracejury_reporter.problems.model import Concentration
from tracejury_reporter.tags.columns import unpacked
from tracejury_reporter.trends.rollup import catch_up


def counts(record, tag):
    return {value: each["traces"] for value, each in by(record, tag, date(2026, 1, 1)).items()}


def rolled_up(db):
    tables = [unpacked(each) for row in rows(db, day_answers) for each in (row.tags, row.verdicts)]
    return str([*(each.to_pydict() for each in tables), *rows(db, day_figures)]).encode()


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


@pytest.mark.parametrize("how", ["forgotten", "expired"])
def test_a_roll_up_that_is_under_way_does_not_bring_a_value_back(db, how):
    record, runtime = Record(db), unconnected(db)
    first, *_ = tagged(record, record.answers(6), segment=lambda n: "retail" if n else "zebra")
    clear = {
        "forgotten": lambda: forget(db, runtime.settings, runtime.masker, "trace", first),
        "expired": lambda: asyncio.run(expire_text(runtime, lambda: time.time() + 400 * 86_400)),
    }
    with before_writing(db, clear[how]):
        catch_up(db)
    assert b"zebra" not in rolled_up(db)
    catch_up(db)
    assert (b"zebra" in rolled_up(db), b"retail" in rolled_up(db)) == (False, True)


def test_a_forgotten_label_leaves_the_roll_ups_though_its_trace_has_no_tag(db):
    record, runtime = Record(db), unconnected(db)
    answer = record.answer()
    record.write(lambda connection: connection.execute(verdicts.update().values(label="zebra")))
    catch_up(db)
    assert b"zebra" in rolled_up(db)
    forget(db, runtime.settings, runtime.masker, "trace", answer)
    assert b"zebra" not in rolled_up(db)


async def test_a_stored_digest_names_a_value_no_longer_than_the_traces_keep_it(db):
    record, runtime, day = Record(db), unconnected(db), date(2026, 1, 1)
    accounts = ["zebra", "okapi", *["common"] * 5]
    first, *_ = tagged(record, record.answers(7), account=accounts.__getitem__)
    counts = {"answers": 3, "of": 3, "other_answers": 0, "other_of": 9}
    content = {
        "changes": [
            Change(kind=News.TAG, of="crashes", days=[day], tag="account", value=each).model_dump(mode="json")
            for each in accounts[:3]
        ],
        "concentrated_in": Concentration(tag="account", value="zebra", **counts).model_dump(),
    }
    issued = {"experiment_id": record.scope().experiment.id, "day": day, "final": True, "slack": "off"}
    with db.write() as connection:
        connection.execute(digests.insert().values(**issued, content=content, issued_at=time.time()))

    def named():
        (stored,) = (row.content for row in rows(db, digests))
        return [each["value"] for each in (*stored["changes"], stored["concentrated_in"])]

    assert forget(db, runtime.settings, runtime.masker, "trace", first).erased["digests"] == 1
    assert named() == [ERASED, "okapi", "common", ERASED]
    await expire_text(runtime, lambda: time.time() + 400 * 86_400)
    assert named() == [ERASED, EXPIRED, "common", ERASED]


async def test_a_published_digest_goes_if_it_names_a_value_that_only_the_forgotten_trace_had(db, nats):
    record, day = Record(db), date(2026, 1, 1)
    first, *_ = tagged(record, record.answers(2), account=["zebra", "okapi"].__getitem__, plan="basic")
    contents = [
        {"changes": [{"tag": tag, "value": value}]}
        for tag, value in (("account", "zebra"), ("account", "okapi"), ("plan", "basic"))
    ]
    posted = {"experiment_id": record.scope().experiment.id, "day": day, "final": True, "slack": "posted"}
    with db.write() as connection:
        connection.execute(digests.insert().values(**posted, content=contents[0], issued_at=1, posted_at=1))
    async with runtime_for(db, nats) as runtime:
        for each in contents:
            await runtime.bus.publish(f"digests.{day}", json.dumps(each).encode())
        done = forget(db, runtime.settings, runtime.masker, "trace", first)
        assert done.not_reached["slack_digests"] == [str(day)]
        assert await remove_digests(runtime.bus, done.clearing) == 1
        oldest = await runtime.bus.jetstream.get_msg("TRACEJURY", 1, "digests.*", next=True)
        assert json.loads(oldest.data) == contents[1]
