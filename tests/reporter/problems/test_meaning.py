"""Grouping by an embedding model, which is a stand-in that knows a few meanings."""

import time

import numpy as np
import pytest
import sqlalchemy as sa

from tests.support.judge import MODEL, fault
from tests.support.problems import listed, tool_failures
from tests.support.runtime import unconnected
from tracejury.db.tables.judge import judge_spend
from tracejury.db.tables.problems import text_vectors
from tracejury.erasure import ERASED, erasing
from tracejury.erasure.retention import expire_text
from tracejury.erasure.rewriting import Clearing
from tracejury.errors import BadInput
from tracejury.judge.fleet_store import LimitStore
from tracejury.judge.limits import Call
from tracejury.settings import load_settings
from tracejury_reporter.problems.meaning import ANCHORS
from tracejury_reporter.problems.upkeep import Keeper, update_problems

SLOW = ["Took ages", "응답이 느려요", "Such a wait"]
DEAR = ["Fees are steep", "수수료가 비싸요", "Costs too much"]
MORE_SLOW = "Sluggish"
MEANINGS = {each: at // 2 % 16 for at, each in enumerate(ANCHORS)}
MEANINGS |= dict.fromkeys([*SLOW, MORE_SLOW], 16) | dict.fromkeys(DEAR, 17)


def model(floor=0.0, knows_korean=True):
    """Unrelated texts have the cosine `floor`."""

    def vector(text):
        meaning = MEANINGS.get(text, 18) if knows_korean or text.isascii() else 19
        found = np.zeros(20 + len(ANCHORS))
        found[meaning] = 1
        if meaning < 16:  # a paraphrase is not quite the same
            found[20 + ANCHORS.index(text)] = 0.8
        return [floor**0.5, *((1 - floor) ** 0.5 * found / np.linalg.norm(found))]

    return lambda texts: list(map(vector, texts))


@pytest.fixture
def server(judge, monkeypatch):
    monkeypatch.setenv("TRACEJURY_EMBEDDING_MODEL", "openai/text-embedding-3-small")
    monkeypatch.setenv("TRACEJURY_EMBEDDING_API_BASE", judge.url)
    judge.embed = model()
    return judge


def dislike(record, *reasons):
    return [record.disliked("", each) for each in reasons]


def groups(record):
    listing = listed(record)
    return {each.id: sorted(listing.affected[each.id].days) for each in listing.problems}


def with_vectors(record):
    query = sa.select(text_vectors.c.trace_id).where(text_vectors.c.trace_id != "")
    return record.read(lambda connection: set(connection.scalars(query)))


@pytest.mark.parametrize("floor", [0, 0.8])
def test_texts_with_no_word_in_common_are_grouped_whatever_the_models_scale(record, server, floor):
    server.embed = model(floor)
    slow, dear = dislike(record, *SLOW), dislike(record, *DEAR)
    assert sorted(groups(record).values()) == [slow, dear]


def test_words_decide_in_a_language_that_the_model_does_not_know(record, server):
    server.embed = model(0.8, knows_korean=False)
    long = dislike(record, "답변이 너무 길어요", "답변이 너무 길어요!", "너무 길어요 답변이")
    dislike(record, "출처 없음", "로그인 실패", "카드 분실")
    assert groups(record) == {1: long}


def test_each_text_is_sent_once_and_counts_in_the_spend(either, server):
    dislike(either, *SLOW, *SLOW, either.scope().masker.text("Call 010-2345-6789 now"))
    groups(either)
    dislike(either, *SLOW, MORE_SLOW)
    assert len(groups(either)[1]) == 10
    assert sorted(server.embedded) == sorted([*ANCHORS, *SLOW, MORE_SLOW, "Call now"])
    (spend,) = either.read(lambda connection: connection.execute(judge_spend.select()).all())
    assert (spend.prompt_tokens, spend.cost_usd) == (690, pytest.approx(690 * 0.02e-6))


def test_a_second_process_does_not_ask_for_what_the_first_is_asking_for(record, server):
    slow, plain = dislike(record, *SLOW), model()
    server.embed = lambda texts: update_problems(record.db, record.scope(judge_timeout=1)) or plain(texts)
    assert (groups(record), len(server.embedded)) == ({1: slow}, len(ANCHORS) + 3)


@pytest.mark.parametrize("reply", [fault(503), fault(400), [[1.0]], [[0.0]] * 32])
def test_text_waits_while_the_model_fails_and_causes_are_filed_meanwhile(record, server, reply):
    server.embed = lambda texts: reply
    alike, outage = dislike(record, *[SLOW[0]] * 3), tool_failures(record, "refused", "refused")
    assert (groups(record), sorted(listed(record).stragglers)) == ({1: outage}, alike)
    server.embed = model()
    assert groups(record) == {1: outage, 2: alike}


def test_the_reporter_leaves_a_model_that_is_down_alone_for_a_while(record, server):
    now, asked = [0], []
    keeper = Keeper(unconnected(record.db, experiment="advisor"), lambda: now[0])
    server.embed = lambda texts: asked.append(now[0]) or fault(503)
    dislike(record, *SLOW)
    keeper.file()
    for now[0] in (0, 10, 70):
        keeper.group()
    assert set(asked) == {0, 70}


def test_a_text_that_the_model_refuses_holds_up_no_other(record, server):
    server.embed = lambda texts: fault(400, "Input is too long") if "odd" in texts else model()(texts)
    dislike(record, "odd")
    slow = dislike(record, *SLOW)
    assert groups(record) == {1: slow}


def test_the_judge_and_the_embeddings_share_one_budget(either, server, monkeypatch):
    def judge_may_spend(usd):
        call = Call("key", time.time(), usd)
        decided, _ = either.write(LimitStore(load_settings()).exchange, {}, [], [call])
        return isinstance(decided[call], float)

    monkeypatch.setenv("TRACEJURY_EMBEDDING_PRICE", "1000")  # so a text costs a cent
    monkeypatch.setenv("TRACEJURY_JUDGE_DAILY_USD", "0.1")
    slow = dislike(either, *SLOW)
    assert (groups(either), server.embedded) == ({}, [])
    monkeypatch.setenv("TRACEJURY_JUDGE_DAILY_USD", "10")
    assert groups(either) == {1: slow}
    assert [judge_may_spend(9.34), judge_may_spend(9.32)] == [False, True]


def test_a_budget_needs_the_models_price(record, server, monkeypatch):
    monkeypatch.setenv("TRACEJURY_EMBEDDING_MODEL", "openai/our-own")
    monkeypatch.setenv("TRACEJURY_JUDGE_DAILY_USD", "1")
    slow = dislike(record, *SLOW)
    assert (groups(record), server.embedded) == ({}, [])
    monkeypatch.setenv("TRACEJURY_EMBEDDING_PRICE", "0")
    assert groups(record) == {1: slow}


def test_problems_keep_their_ids_when_the_model_changes_or_goes(record, server, monkeypatch):
    slow = dislike(record, *SLOW, SLOW[0])
    groups(record)
    monkeypatch.setenv("TRACEJURY_EMBEDDING_MODEL", "openai/text-embedding-3-large")
    server.embed = lambda texts: [[*each[::-1], 0] for each in model(0.7)(texts)]
    slow += dislike(record, MORE_SLOW)
    assert groups(record) == {1: slow}
    monkeypatch.delenv("TRACEJURY_EMBEDDING_MODEL")
    slow += dislike(record, SLOW[0])
    assert groups(record) == {1: slow}


async def test_vectors_go_when_their_text_is_erased_or_expires(either, server):
    ids = [either.answer(each) for each in DEAR]
    for trace_id, reason, user in zip(ids, SLOW, "abc", strict=True):
        either.thumbs([trace_id], False, reason, user=user)
    unfetched = either.thumbs(["tr-unfetched"], False, MORE_SLOW)
    groups(either)
    settings = either.scope().settings
    either.write(erasing.erase, Clearing(ERASED, settings, frozenset(ids[:1]), pseudonyms={"b": "gone"}))
    users = either.read(lambda connection: set(connection.scalars(sa.select(text_vectors.c.user))))
    assert (with_vectors(either), users) == ({*ids[1:], *unfetched}, {None, "c", "user-1"})
    await expire_text(unconnected(either.db, experiment="advisor"), lambda: time.time() + 100 * 86_400)
    assert with_vectors(either) == set()


def test_a_text_that_is_erased_while_it_is_embedded_leaves_no_vector(record, server):
    ids = dislike(record, *SLOW)

    def erasing_meanwhile(texts):
        if SLOW[0] in texts:
            record.write(erasing.erase, Clearing(ERASED, record.scope().settings, frozenset(ids[:1])))
        return model()(texts)

    server.embed = erasing_meanwhile
    groups(record)
    assert with_vectors(record) == set(ids[1:])


def test_text_goes_to_no_address_that_was_not_named_for_it():
    own = "http://127.0.0.1:9/v1"
    with pytest.raises(BadInput, match="set embedding_api_base too"):
        load_settings(judge_model=MODEL, judge_api_base=own, embedding_model="text-embedding-3-small")


def test_each_experiment_has_its_own_model_and_key(monkeypatch):
    sections = (
        '{"a": {"embedding_api_base": "http://127.0.0.1:8/v1/embeddings"}, "b": {"embedding_model": ""}}'
    )
    monkeypatch.setenv("TRACEJURY_EXPERIMENTS", sections)
    monkeypatch.setenv("TRACEJURY_EMBEDDING_MODEL", "openai:/one")
    monkeypatch.setenv("TRACEJURY_EMBEDDING_API_KEY", "the-general-key")
    a, b = map(load_settings().for_experiment, "ab")
    assert (a.embedding_model, a.embedding_api_base) == ("openai/one", "http://127.0.0.1:8/v1")
    assert (a.embedding_api_key, b.embedding_model) == (None, None)
