"""Tags, from MLflow or a transcript to the record."""

import json

import sqlalchemy as sa

from tests.support.days import START
from tests.support.runtime import unconnected
from tests.support.traces import log_raw, log_turn, span
from tracejury.db.queries import tags
from tracejury.db.tables.scoring import trace_tags, traces
from tracejury.erasure.forget import forget
from tracejury.tracking.importing import import_turns
from tracejury.turn import Step, Turn

TURN = Turn(question="My name is Xi Wan.", answer="Hello", steps=[Step(kind="generation", name="gpt-4o")])


def stored(db):
    with db.read() as connection:
        found = tags.load(connection, sa.true())
    return {key: {n: v for n, v in each.items() if n != "mlflow.traceName"} for key, each in found.items()}


async def test_answers_crashes_and_transcripts_keep_their_tags(sqlite, run, store, experiment, tmp_path):
    answered = log_turn(store, experiment, START + 900, tags={"version": "1.2"}, turn=TURN)
    asked, tag = {"messages": [{"role": "user", "content": "Hi"}]}, {"mlflow.traceTag.version": "1.3"}
    crashed = log_raw(
        store, experiment, [span("a", None, "AGENT", asked, None, START + 901, error="No", **tag)]
    )
    chat = {"messages": [*asked["messages"], {"role": "assistant", "content": "Hello"}], "model": "solar"}
    chat["metadata"] = {"고객 등급": "골드", "beta": True, "nested": {}, "agent.eval": "x", "n" * 300: "long"}
    (file := tmp_path / "chats.jsonl").write_text(json.dumps({**chat, "tags": {"release": 7}}))
    import_turns(store, experiment.id, file, START, print)
    await run(db=sqlite)
    found = stored(sqlite)
    assert (found.pop(answered), found.pop(crashed)) == (
        {"version": "1.2", "model": "gpt-4o"},
        {"version": "1.3"},
    )
    assert list(found.values()) == [{"model": "solar", "고객 등급": "골드", "beta": "true", "release": "7"}]


async def test_a_later_fetch_brings_tags_up_to_date_without_scoring_again(db, run, store, experiment):
    fields = {"tags": {"arm": "a", "note": "Xi Wan"}, "turn": TURN}
    late, old, erased = (log_turn(store, experiment, START + n, **fields) for n in range(3))
    await run(db=db)
    before, runtime = stored(db)[late], unconnected(db)
    assert "Xi" not in before["note"]
    with db.write() as connection:  # as 0.1.0 left it
        connection.execute(trace_tags.delete().filter_by(trace_id=old))
        connection.execute(traces.update().filter_by(id=old).values(tags_known=False))
    forget(db, runtime.settings, runtime.masker, "trace", erased)
    for name, value in {"arm": "b", "handled": "김민수"}.items():
        store.client.set_trace_tag(late, name, value)
    assert (await run(db=db)).run_id is None
    after = stored(db)
    assert after[late].pop("handled").startswith("[name:")
    assert (after[late], after[old]["model"], erased in after) == ({**before, "arm": "b"}, "gpt-4o", False)
    assert "Xi" not in after[old]["note"]
