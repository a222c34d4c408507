import uuid

import pytest

from tests.support.runtime import rows
from tests.support.traces import log_turn, now_ms
from tracejury.days import today
from tracejury.db.queries.experiments import remember
from tracejury.db.tables.feedback import feedback
from tracejury.db.tables.scoring import traces, turns, work
from tracejury.turn import Message, Turn
from tracejury_feedback.numbering import Answer, NotFound, pick


async def test_a_turn_and_its_trace_id_name_one_answer_whichever_is_matched_first(app):
    now = now_ms()
    _, second, _ = (
        log_turn(app.store, app.experiment, now - 30 + n, question=f"Q{n}", conversation_id="c")
        for n in range(3)
    )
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


@pytest.mark.parametrize("numbers", [(1, 3), (None,), (3, None)])
def test_a_turn_that_has_not_arrived_is_not_taken_for_its_neighbour(numbers):
    with pytest.raises(NotFound, match="turn 2"):
        pick(answers(*numbers), 2, given_at=9)


def test_a_regenerated_turn_is_the_answer_that_the_user_had_seen():
    assert [pick(answers(1, 1), 1, given_at) for given_at in (1.5, 2.5)] == ["t1", "t2"]
    assert pick([*answers(1), Answer("broke", "1", 2000, 1, failed=True)], 1, 9) == "t1"


def history(questions):
    pairs = ((("user", each), ("assistant", f"On {each}")) for each in questions)
    return tuple(Message(role=role, content=text) for pair in pairs for role, text in pair)


def asked(*texts):
    """Each text is the earlier questions, a letter for each, and last the turn's own."""
    turns = (
        text and Turn(question=text[-1], answer=f"On {text[-1]}", history=history(text[:-1]))
        for text in texts
    )
    return [Answer(f"t{place}", "1", place * 1000, None, turn=turn) for place, turn in enumerate(turns, 1)]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (("a", "a", "ab"), ["t2", "t3", None]),
        (("a", "ab", "ab", "abb"), ["t1", "t3", "t4"]),  # regenerated, and then really asked again
        (("a", "ab", "bc", "cd"), ["t1", "t2", "t3", "t4"]),  # a history of one turn
        (("ab",), [None, "t1"]),
        (("a", "b", "c"), ["t1", "t2", "t3"]),
        (("a", "a", "b"), [None, None, None]),
        (("a", "b", "b", "c"), ["t1", None, None]),
        ((None, "a", "b"), [None, None, None]),
    ],
)
def test_without_numbers_a_thumb_goes_to_the_right_turn_or_to_none(texts, expected):
    def picked(turn):
        try:
            return pick(asked(*texts), turn, given_at=9)
        except NotFound:
            return None

    assert [picked(turn) for turn in range(1, len(expected) + 1)] == expected


async def test_the_histories_in_mlflow_tell_a_regenerated_answer_from_the_next_turn(quick_app):
    app, now = quick_app, now_ms()
    *_, second = (
        log_turn(
            app.store,
            app.experiment,
            now - 30 + n,
            conversation_id="c",
            question=text[-1],
            history=history(text[:-1]),
        )
        for n, text in enumerate(("a", "a", "ab"))
    )
    await app.send(conversation_id="c", turn=2)
    await app.catch_up()
    assert [row.trace_id for row in app.current()] == [second]
