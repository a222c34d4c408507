import time
from datetime import timedelta

import pytest

from tests.support.record import DAY
from tracejury.db.tables.digests import digests
from tracejury_reporter.delivery.editions import issue


def on(days):
    return DAY + timedelta(days=days)


def listing(record, days=range(8)):
    return [each for each in days if any(one.late for one in record.digest(on(each)).dislikes)]


def issued(record, *days):
    for each in days:
        record.fetched(on(each))
        issue(record.db, record.scope(), on(each))


@pytest.mark.parametrize("before", [(0, 1, 3), (1, 3)])
def test_a_late_dislike_belongs_to_one_digest_whichever_were_issued(either, before):
    answer = either.answer()
    issued(either, *before)
    either.thumbs([answer], False, given_at=either.scope().deadline(on(3)) - 60, recorded_at=time.time())
    assert listing(either) == [4]
    issued(either, 2)
    assert listing(either) == [4]
    issued(either, 5, 4)  # the next one is skipped at first
    assert listing(either) == [5]


def test_when_digests_are_no_longer_issued_the_clock_decides(record):
    answer, deadline = record.answer(), record.scope().deadline
    issued(record, 0)
    record.write(lambda connection: connection.execute(digests.update().values(issued_at=deadline(DAY))))
    record.thumbs([answer], False, given_at=deadline(on(5)) - 60)
    assert listing(record) == [5]
