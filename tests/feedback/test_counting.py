import json
from datetime import timedelta
from itertools import permutations

import pytest
from mlflow.entities import AssessmentSource, Feedback

from tests.support.record import Record
from tests.support.runtime import rows
from tests.support.traces import log_turn, log_turns, now_ms
from tracejury.days import day_of
from tracejury.db.tables.feedback import feedback, rated_answers, thumbs
from tracejury.db.tables.scoring import work
from tracejury.masking import TOKEN
from tracejury_feedback.counting import Reading, settle
from tracejury_feedback.statements import Origin, Statement, standing
from tracejury_feedback.values import Scale
from tracejury_reporter.digest.markdown import to_markdown
from tracejury_reporter.digest.outline import outline

DAY_MS = 24 * 3600 * 1000


def override(app, trace_id, assessment_id, value):
    source = AssessmentSource("HUMAN", "reviewer")
    correction = Feedback(name="user_feedback", value=value, source=source, overrides=assessment_id)
    return app.store.tracing.log_assessment(trace_id, correction).assessment_id


async def test_a_reason_is_masked_with_what_its_turn_shows_to_be_personal(app):
    trace_id = log_turn(app.store, app.experiment, answer="김민수 고객님의 계좌 5512345601입니다")
    await app.send(trace_id, False, reason="김민수 아니고 5512345601도 아님")
    app.write(trace_id, False, "u2", reason="5512345601?")
    await app.catch_up()
    assert [TOKEN.sub("#", reason) for _, _, reason in app.counted()] == ["# 아니고 #도 아님", "#?"]
    assert "5512345601" not in str(rows(app.db, feedback))
    assert app.in_mlflow(trace_id)[0] == app.counted()[0]


async def test_a_thumb_counts_on_its_answers_day_and_is_replaced_and_withdrawn(app):
    started = now_ms() - 20 * DAY_MS
    trace_id = log_turn(app.store, app.experiment, started)
    await app.send(trace_id, False, reason="틀렸어요")
    await app.send(trace_id, True, "u2", reason=" \n")
    await app.catch_up()
    assert app.counted() == app.in_mlflow(trace_id) == [("u1", False, "틀렸어요"), ("u2", True, None)]
    assert {(row.experiment_id, row.day, row.golden, row.question) for row in app.current()} == {
        (app.experiment.id, day_of(started, app.runtime.settings.zone), False, None)
    }
    assert {(each.name, each.source_type) for each in app.store.info(trace_id).assessments} == {
        ("user_feedback", "HUMAN")
    }

    await app.send(trace_id, True)
    await app.send(trace_id, None, "u2")
    await app.catch_up()
    assert app.counted() == app.in_mlflow(trace_id) == [("u1", True, None)]
    assert [row.reason for row in rows(app.db, feedback)] == [None, None]
    assert not rows(app.db, work)


async def test_personal_data_nul_and_half_an_emoji_reach_neither_database(app):
    trace_id = log_turn(app.store, app.experiment)
    body = {"trace_id": trace_id, "liked": False, "user": "kim@corp.kr", "reason": "010-1234-5678\0👎\ud83d"}
    assert (await app.http.post("/v1/feedback", content=json.dumps(body))).status_code == 202
    await app.catch_up()
    mask = app.runtime.masker.text
    expected = [(mask("kim@corp.kr"), False, mask("010-1234-5678") + "\ufffd👎?")]
    assert app.counted() == app.in_mlflow(trace_id) == expected
    assert "kim@" not in str(rows(app.db, feedback))


@pytest.mark.parametrize("direct_user", ["Kim@corp.kr", "default"])
async def test_a_thumb_sent_both_ways_counts_once_and_is_no_news_the_second_time(quick_app, direct_user):
    app, trace_id = quick_app, log_turn(quick_app.store, quick_app.experiment)
    app.write(trace_id, "down", direct_user, "too long")
    await app.catch_up()
    (first,) = app.current()
    await app.send(trace_id, False, "kim@corp.kr")
    await app.catch_up()
    (second,) = app.current()
    assert (second.liked, second.reason, second.recorded_at) == (False, "too long", first.recorded_at)
    assert app.in_mlflow(trace_id) == [(direct_user, "down", "too long")]

    await app.send(trace_id, None, "kim@corp.kr")
    await app.catch_up()
    assert not app.current()
    assert app.in_mlflow(trace_id) == [(direct_user, "down", "too long")]


async def test_the_mirror_gives_way_to_the_apps_own_later_assessment(quick_app):
    app, trace_id = quick_app, log_turn(quick_app.store, quick_app.experiment)
    await app.send(trace_id, True)
    await app.catch_up()
    (liked,) = app.current()
    app.write(trace_id, False)
    await app.catch_up()
    assert app.counted() == app.in_mlflow(trace_id) == [("u1", False, None)]
    assert app.current()[0].recorded_at > liked.recorded_at


async def test_a_direct_assessment_is_followed_through_edit_override_and_deletion(app):
    trace_id = log_turn(app.store, app.experiment)
    written = app.write(trace_id, True)
    await app.catch_up()
    app.edit(trace_id, written, value=False, rationale="on second thoughts")
    await app.catch_up()
    assert app.counted() == [("u1", False, "on second thoughts")]
    correction = override(app, trace_id, written.id, True)
    await app.catch_up()
    assert app.counted() == [("u1", True, None)]
    for each in (correction, written.id):
        app.store.delete_assessment(trace_id, each)
    await app.catch_up()
    assert not app.current()


async def test_an_override_of_the_mirror_stands_until_the_user_speaks_again(quick_app):
    app, trace_id = quick_app, log_turn(quick_app.store, quick_app.experiment)
    await app.send(trace_id, False)
    await app.catch_up()
    override(app, trace_id, app.store.info(trace_id).assessments[0].id, True)
    await app.catch_up()
    assert app.counted() == [("u1", True, None)]
    await app.send(trace_id, None)
    await app.catch_up()
    assert not app.current()
    assert app.in_mlflow(trace_id) == [("reviewer", True, None)]


async def test_direct_feedback_counts_ninety_days_late_but_never_a_judges(quick_app):
    app = quick_app
    oldest, older = log_turns(app.store, app.experiment, [now_ms() - 90 * DAY_MS, now_ms() - 92 * DAY_MS])
    golden = log_turn(app.store, app.experiment, tags={"agent.eval": "true"})
    for trace_id in (oldest, older, golden):
        app.write(trace_id, True)
    app.write(oldest, False, "a model", source="LLM_JUDGE")
    await app.catch_up()
    assert {(row.trace_id, row.user, row.golden) for row in app.current()} == {
        (oldest, "u1", False),
        (golden, "u1", True),
    }
    days = sorted(row.day for row in app.current())
    assert days[1] - days[0] == timedelta(days=90)


async def test_ratings_are_no_thumbs_until_a_setting_maps_them(app, make_app):
    one, three, five, worded = log_turns(app.store, app.experiment, [now_ms()] * 4)
    app.write(one, 1, "one")
    app.write(worded, "up", "worded")
    await app.catch_up()
    assert app.counted() == [("worded", True, None)]  # alone, a 1 may be one star
    app.write(three, "3", "three")
    app.write(five, 5.0, "five")
    await app.catch_up()
    await app.send(one, None, "another")  # which reads that trace by itself
    await app.catch_up()
    assert app.counted() == [("worded", True, None)]
    record, day = Record(app.db, app.experiment), app.current()[0].day
    assert "not counted as thumbs: 3" in to_markdown(outline(record.digest(day), "en"))

    app = make_app(app.db, app.store, app.experiment, feedback_ratings={"like_from": 4, "dislike_up_to": 2})
    await app.catch_up()
    assert app.counted() == [("five", True, None), ("one", False, None), ("worded", True, None)]
    assert record.digest(day).ratings == 0


async def test_a_one_is_a_like_once_a_zero_shows_that_the_numbers_are_thumbs(app):
    one, zero = log_turns(app.store, app.experiment, [now_ms()] * 2)
    app.write(one, 1, "one")
    await app.catch_up()
    assert app.counted() == []
    app.write(zero, 0, "zero")
    await app.catch_up()
    await app.send(one, None, "another")  # which reads that trace by itself
    await app.catch_up()
    assert app.counted() == [("one", True, None), ("zero", False, None)]


async def test_a_thumb_that_a_restored_database_lacks_is_taken_from_its_mirror(app):
    trace_id = log_turn(app.store, app.experiment)
    await app.send(trace_id, False, reason="wrong")
    await app.catch_up()
    with app.db.write() as connection:
        for table in (feedback, thumbs, rated_answers):
            connection.execute(table.delete())
    await app.catch_up()
    assert app.counted() == app.in_mlflow(trace_id) == [("u1", False, "wrong")]
    await app.send(trace_id, None)
    for _ in range(2):
        await app.catch_up()
    assert app.counted() == app.in_mlflow(trace_id) == []


async def test_an_older_reading_of_mlflow_does_not_undo_a_newer_one(app):
    trace_id = log_turn(app.store, app.experiment)
    stale = Reading.of(app.store.info(trace_id), now_ms() / 1000 - 1, app.runtime)
    app.write(trace_id, False)
    await app.catch_up()
    await app.db.writing(settle, stale)
    assert app.counted() == [("u1", False, None)]


def test_the_time_of_acceptance_decides_in_every_order_of_arrival():
    said = [
        Statement("c", Origin.API, "u1", True, None, 1),
        Statement("b", Origin.MLFLOW, "u1", True, None, 2),
        Statement("a", Origin.API, "u1", False, "wrong", 3),
        Statement("e", Origin.API, "u2", False, None, 4),
        Statement("d", Origin.API, "u2", None, None, 5),
    ]
    assert all(standing(list(order)) == {"u1": said[2]} for order in permutations(said))


def test_thumbs_are_read_as_apps_write_them():
    thumb_in = Scale().thumb
    assert {thumb_in(each) for each in (True, 1, 1.0, "Yes", " up", "thumbs_up", "Thumbs Up", "👍🏽")} == {
        True
    }
    assert {thumb_in(each) for each in (False, 0, -1, "no", "DOWN", "thumbs-down", "싫어요")} == {False}
    assert {thumb_in(each) for each in (None, 3, 0.5, "1/5", "1 star", "", "maybe", {"liked": True})} == {
        None
    }
