"""A digest is built without a lock, so others may write, issue and erase meanwhile."""

import json

import pytest

from tests.support.meanwhile import before_writing, meanwhile
from tests.support.record import DAY, Record
from tests.support.runtime import rows
from tracejury.db.tables.digests import digests
from tracejury.db.tables.scoring import traces
from tracejury.erasure import ERASED, erasing
from tracejury.erasure.forget import forget
from tracejury.erasure.marks import Kind
from tracejury_reporter.delivery.editions import issue

BUILDING = "FROM fetches"  # a digest's first question


def test_nobody_waits_while_a_digest_is_built_and_only_one_is_issued(either):
    either.disliked()
    either.fetched()
    with meanwhile(either.db, BUILDING, lambda db: issue(db, Record(db).scope(), DAY)) as by_the_other:
        assert not issue(either.db, either.scope(), DAY)
    assert (by_the_other, len(rows(either.db, digests))) == ([True], 1)


@pytest.mark.parametrize("what", ["trace", "user"])
def test_text_that_is_forgotten_while_a_digest_is_built_is_not_stored(either, what):
    scope, answer = either.scope(), either.answer()
    either.thumbs([answer], False, "zebra", user="someone")
    either.fetched()
    value = answer if what == "trace" else "someone"
    with before_writing(either.db, lambda: forget(either.db, scope.settings, scope.masker, what, value)):
        assert issue(either.db, scope, DAY)
    (stored,) = rows(either.db, digests)
    assert stored.content["dislikes"][0]["reason"] == ERASED
    assert "zebra" not in json.dumps(stored.content)


def test_a_digest_is_issued_though_each_try_without_a_lock_meets_an_erasure(either):
    scope, left = either.scope(), [either.disliked(reason="zebra") for _ in range(3)]
    either.fetched()

    def erase_one(db):
        with db.write() as connection:
            erasing.hold_digests(connection)
            subjects = erasing.stored_subjects(connection, traces.c.id == left.pop())
            erasing.erase_traces(connection, scope.settings, subjects, Kind.DELETED)

    with meanwhile(either.db, BUILDING, erase_one, times=3):
        assert issue(either.db, scope, DAY)
    assert [each["reason"] for each in rows(either.db, digests)[0].content["dislikes"]] == [ERASED] * 3
