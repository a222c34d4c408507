import json
import re
import time
from contextlib import asynccontextmanager

import httpx

from tests.support.proxy import Proxy
from tests.support.runtime import eventually, rows
from tests.support.servers import free_port, wait_for
from tests.support.traces import log_turn, new_trace_id
from tracejury.db.tables.feedback import feedback
from tracejury.db.tables.scoring import work
from tracejury.messaging.events import FeedbackReceived
from tracejury.tracking.client import MlflowStore
from tracejury_feedback.matching import Matcher


@asynccontextmanager
async def serving(app):
    try:
        async with app.service.running():
            yield
    finally:
        await app.runtime.bus.close()


async def test_early_thumbs_are_attached_later_and_hopeless_ones_given_up(
    make_app, db, store, experiment, nats
):
    app = make_app(db, store, experiment, nats.url, feedback_scan_minutes=0.01)
    early, never = new_trace_id(), new_trace_id()
    await app.send(never)
    with db.write() as connection:
        connection.execute(feedback.update().values(given_at=time.time() - 8 * 24 * 3600))
    await app.send(early, True)
    await app.send(conversation_id="c", turn=1, user="u2")
    async with serving(app):
        await eventually(lambda: all(row.cause for row in rows(db, feedback)))
        assert not app.current()
        log_turn(store, experiment, trace_id=early, conversation_id="c")
        app.write(log_turn(store, experiment), True, "u3")
        await eventually(lambda: len(app.current()) == 3 and not rows(db, work))
    assert app.in_mlflow(early) == [("u1", True, None), ("u2", False, None)]
    assert [row.trace_id for row in rows(db, feedback, feedback.c.state != "matched")] == [never]
    assert rows(db, feedback, feedback.c.trace_id == never)[0].state == "given_up"


async def test_an_outage_and_a_lost_reply_leave_one_assessment(make_app, sqlite, store, experiment, nats):
    trace_id, down, faults = log_turn(store, experiment), [True], []

    def fault(method, path):
        if down:
            faults.append(path)
            return "refuse"
        return "drop reply" if method == "POST" and path.endswith("/assessments") else None

    with Proxy(store.address, fault) as proxy:
        app = make_app(sqlite, MlflowStore(proxy.url), None, nats.url)
        async with serving(app):
            await app.send(trace_id, reason="wrong")
            await eventually(lambda: any("experiments/search" in path for path in faults))
            down.clear()
            await eventually(lambda: not rows(sqlite, work))
        assert app.counted() == app.in_mlflow(trace_id) == [("u1", False, "wrong")]


async def test_a_refused_mirror_counts_and_is_made_by_a_later_scan(make_app, sqlite, store, experiment):
    trace_id = log_turn(store, experiment)
    with Proxy(store.address, lambda _, path: "refuse" if path.endswith("/assessments") else None) as proxy:
        app = make_app(sqlite, MlflowStore(proxy.url), experiment)
        await app.send(trace_id)
        await app.catch_up()
        assert (app.counted(), app.in_mlflow(trace_id)) == ([("u1", False, None)], [])
    with sqlite.write() as connection:  # what the consumer does after its last attempt
        event = FeedbackReceived.model_validate(connection.scalar(work.delete().returning(work.c.event)))
        Matcher(app.runtime).set_aside(connection, event, "refused")
    app = make_app(sqlite, store, experiment)
    await app.catch_up()
    assert app.counted() == app.in_mlflow(trace_id) == [("u1", False, None)]


def test_a_thumb_outlives_kill_9_of_a_service_that_never_reached_mlflow(cli, spawn, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{free_port()}")
    process = spawn("serve", "feedback", "--port", 0)
    token = cli("feedback", "token").stdout.strip()
    port = wait_for(lambda: re.search(r'"port": (\d+)', process.log.read_text()))[1]
    reply = httpx.post(
        f"http://127.0.0.1:{port}/v1/feedback",
        json={"trace_id": "tr-1", "liked": False, "user": "u1", "reason": "[red]slow\x1b[2J"},
        headers={"Authorization": f"Bearer {token}"},
        timeout=30,
    )
    process.kill()
    assert reply.status_code == 202
    assert "tracejury feedback token" in process.log.read_text()
    assert token not in process.log.read_text()

    listed = json.loads(cli("feedback", "unmatched", "--json", code=1).stdout)
    assert (listed["waiting"], listed["thumbs"][0]["id"]) == (1, reply.json()["id"])
    assert "dislike by u1: [red]slow[2J" in cli("feedback", "unmatched", code=1).stdout
