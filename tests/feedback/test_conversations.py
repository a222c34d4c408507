import uuid

import pytest

from tests.support.runtime import rows
from tests.support.traces import log_turn, log_turns, now_ms
from tracejury.days import today
from tracejury.db.queries.experiments import remember
from tracejury.db.tables.feedback import feedback
from tracejury.db.tables.scoring import traces, turns, work
from tracejury_feedback.conversations import Answer, NotFound, pick


async def test_a_turn_and_its_trace_id_name_one_answer_whichever_is_matched_first(app):
    now = now_ms()
    _, second, _ = log_turns(app.store, app.experiment, [now - 30, now - 20, now - 10], conversation_id="c")
    await app.send(conversation_id="c", turn=2, liked=False)
    await app.send(second, True)
    await app.send(second, True, "u2")
    await app.send(conversation_id="c", turn="2", liked=False, user="u2")
    await app.catch_up()
    assert app.counted() == app.in_mlflow(second) == [("u1", True, None), ("u2", False, None)]


async def test_a_conversation_id_stays_text_in_the_filter_and_masked_in_the_database(quick_app):
    app, expected = quick_app, {}
    for name in (
        "a' OR '1'='1",
        'a"`\\',
        "a%",
        "a_b",
        "axb",
        "대화 1",
        "kim@corp.kr/1",
        "lee@corp.kr/1",
        "123",
    ):
        expected[user := f"u{len(expected)}"] = log_turn(app.store, app.experiment, conversation_id=name)
        await app.send(conversation_id=name, turn=1, user=user)
    assert "corp.kr" not in str([rows(app.db, feedback), rows(app.db, work)])
    await app.catch_up()
    assert {row.user: row.trace_id for row in app.current()} == expected


async def test_with_no_experiment_named_all_are_searched_and_none_is_guessed(
    make_app, sqlite, store, experiment
):
    app, other = make_app(sqlite, store), store.experiment(f"test-{uuid.uuid4().hex}", create=True)
    only_here, in_both = uuid.uuid4().hex, uuid.uuid4().hex
    found = log_turn(store, experiment, conversation_id=only_here, number=4)
    log_turn(store, other, conversation_id=only_here, number=4, tags={"agent.eval": "true"})
    named, _ = (log_turn(store, each, conversation_id=in_both) for each in (experiment, other))
    await app.send(conversation_id=only_here, turn=4)
    await app.send(conversation_id=in_both, turn=1, experiment=experiment.name)
    await app.send(conversation_id=in_both, turn=1, user="u2")
    await app.catch_up(experiment)
    assert {(row.user, row.trace_id) for row in app.current()} == {("u1", found), ("u1", named)}
    assert "several experiments" in rows(sqlite, feedback, feedback.c.user == "u2")[0].cause


async def test_a_conversation_that_only_the_scorer_found_is_matched_once_it_is_scored(app):
    trace_id, day = log_turn(app.store, app.experiment), today(app.runtime.settings.zone)
    await app.send(conversation_id="in the inputs", turn=3)
    await app.catch_up()
    assert not app.current()
    row = {
        "id": trace_id,
        "experiment_id": app.experiment.id,
        "day": day,
        "started_ms": 0,
        "first_seen_at": 0,
    }
    row |= {"source_state": "OK", "traffic": "production", "state": "scored"}
    with app.db.write() as connection:
        remember(connection, app.experiment)
        connection.execute(traces.insert().values(conversation_id="in the inputs", turn_number=3, **row))
        connection.execute(turns.insert().values(trace_id=trace_id, question="왜?", answer="", context={}))
    await app.catch_up()
    assert [(row.trace_id, row.question, row.golden) for row in app.current()] == [(trace_id, "왜?", False)]


def answers(*numbers):
    return [Answer(f"t{place}", "1", place * 1000, number) for place, number in enumerate(numbers, 1)]


def test_a_stated_number_outranks_the_order():
    assert pick(answers(2, 1), 1, given_at=9) == "t2"
    assert pick(answers(1, None), 2, given_at=9) == "t2"


@pytest.mark.parametrize("numbers", [(1, 3), (None,), (3, None)])
def test_a_turn_that_has_not_arrived_is_not_taken_for_its_neighbour(numbers):
    with pytest.raises(NotFound, match="turn 2"):
        pick(answers(*numbers), 2, given_at=9)


def test_a_regenerated_turn_is_the_answer_that_the_user_had_seen():
    assert [pick(answers(1, 1), 1, given_at) for given_at in (1.5, 2.5)] == ["t1", "t2"]
    assert pick([*answers(1), Answer("broke", "1", 2000, 1, failed=True)], 1, 9) == "t1"
