from datetime import timedelta

from tests.support.record import DAY
from tracejury.db.queries.golden import add_to_draft
from tracejury.golden.cases import Case
from tracejury_reporter.review.queue import Filters, queue
from tracejury_reporter.review.reviews import Review, ReviewStatus, save_review


def listed(record, **filters):
    return [each.trace_id for each in record.read(queue, record.scope(), Filters(**filters)).entries]


def test_the_queue_has_each_open_dislike_once_and_then_one_candidate_for_a_question(either):
    old = either.disliked("배당은?", "너무 길어요", day=DAY - timedelta(days=30))
    twice = either.disliked("주가는?", "숫자가 틀려요", numeric_grounding="failed")
    either.thumbs([twice], False, user="user-2")
    *_, failed = either.answers(3, "사도 돼?", compliance="failed")
    either.thumbs([either.answer("좋은 답")], True)
    either.disliked("골든", row={"traffic": "golden"}, compliance="failed")
    (unfetched,) = either.thumbs(["tr-unfetched"], False)
    done = either.disliked("끝난 질문")
    either.answer("끝난 질문은요?", compliance="failed")
    either.answer("[phone:abcdefghij] 요금 알려줘", compliance="failed")
    either.write(add_to_draft, "core", Case(id="a", question="010-0000-1234 요금은?"))
    either.write(save_review, Review(done, "a", ReviewStatus.TURNED_DOWN))

    entries = either.read(queue, either.scope(), Filters()).entries
    assert [(each.trace_id, len(each.reasons), each.alike) for each in entries] == [
        (unfetched, 1, 1),
        (twice, 2, 1),
        (old, 1, 1),
        (failed, 0, 3),
    ]
    assert listed(either, day=DAY - timedelta(days=30)) == listed(either, category="readability") == [old]
    assert listed(either, scorer="compliance") == listed(either, owner="GUARDRAIL") == [failed]
    assert listed(either, status=ReviewStatus.TURNED_DOWN) == [done]
    either.write(save_review, Review(twice, "a", category="missing", owner="quant"))
    assert listed(either, category="missing", owner="quant") == [twice]
    assert listed(either, category="figure") == []


def test_a_queue_that_is_cut_says_so_and_older_items_come_up(record):
    def two_newest():
        found = record.read(queue, record.scope(), Filters(), 2)
        return [each.trace_id for each in found.entries], found.cut

    ids = [record.disliked(day=DAY - timedelta(days=back)) for back in range(3)]
    assert two_newest() == (ids[:2], True)
    record.write(save_review, Review(ids[0], "a", ReviewStatus.TURNED_DOWN))
    assert two_newest()[0] == ids[1:]
