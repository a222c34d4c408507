import asyncio
import json
import re

import pytest

from tests.support.runtime import rows
from tests.support.servers import free_port
from tracejury.db.database import Database
from tracejury.db.tables.feedback import feedback
from tracejury.errors import BadInput
from tracejury.settings import load_settings
from tracejury_feedback.api import feedback_token

GOOD = {"trace_id": "tr-1", "liked": True, "user": "u1"}
SECRET = "sk-hunter2hunter2"


async def test_every_accepted_thumb_is_stored_while_mlflow_and_nats_are_down(lone_app):
    await asyncio.gather(*(lone_app.send(f"tr-{number % 7}", user=number) for number in range(60)))
    assert sorted(int(row.user) for row in rows(lone_app.db, feedback)) == list(range(60))


async def test_a_wrong_token_is_refused_before_the_body_is_read(lone_app):
    read = []

    async def body():
        read.append(True)
        yield json.dumps(GOOD).encode()

    for header in (b"", b"Bearer", b"Bearer wrong", b"Basic a-token-for-tests", "Bearer 토큰".encode()):
        reply = await lone_app.http.post("/v1/feedback", content=body(), headers={"Authorization": header})
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert not read
    assert not rows(lone_app.db, feedback)


async def test_a_chunked_body_is_cut_off_at_the_limit(lone_app):
    sent = 0

    async def body():
        nonlocal sent
        for sent in range(1, 1000):  # noqa: B007 - the count is read below
            yield b" " * 1024

    assert (await lone_app.http.post("/v1/feedback", content=body())).status_code == 413
    assert sent == 65


async def test_the_longest_reason_fits_the_body_as_escaped_emoji(lone_app):
    reply = await lone_app.http.post("/v1/feedback", content=json.dumps(GOOD | {"reason": "👎" * 4000}))
    assert reply.status_code == 202


async def test_a_wrong_body_gets_its_cause_and_nothing_of_its_own_back(lone_app):
    for body, cause in [
        (SECRET, "one JSON object"),
        ("[" * 50_000, "one JSON object"),
        ([GOOD], "one JSON object"),
        (GOOD | {SECRET: 1}, "unknown field"),
        ({"trace_id": SECRET, "user": "u1"}, "`liked` is missing"),
        (GOOD | {"liked": SECRET}, "`liked` must be true, false or null"),
        (GOOD | {"user": "  "}, "`user` must be text"),
        (GOOD | {"reason": SECRET * 300}, "at most 4000"),
        (GOOD | {"trace_id": f"' OR {SECRET}"}, "`trace_id` is not an MLflow trace id"),
        (GOOD | {"trace_id": None, "conversation_id": SECRET}, "both conversation_id and turn"),
        (GOOD | {"trace_id": None, "conversation_id": "c", "turn": 0}, "`turn` is wrong"),
        (GOOD | {"trace_id": None, "conversation_id": "c", "turn": True}, "`turn` is wrong"),
    ]:
        content = body if isinstance(body, str) else json.dumps(body)
        reply = await lone_app.http.post("/v1/feedback", content=content)
        assert reply.status_code == 422
        assert cause in reply.json()["detail"]
        assert SECRET not in reply.text
    assert not rows(lone_app.db, feedback)


async def test_a_database_that_is_down_gives_503_and_never_202(make_app):
    app = make_app(Database(f"postgresql://u:{SECRET}@127.0.0.1:{free_port()}/x", patience=600), None)
    reply = await app.http.post("/v1/feedback", json=GOOD)
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5")
    assert SECRET not in reply.text


async def test_the_page_shows_the_schema_and_loads_nothing(lone_app):
    call = (await lone_app.http.get("/openapi.json")).json()["paths"]["/v1/feedback"]["post"]
    body = call["requestBody"]["content"]["application/json"]
    page = (await lone_app.http.get("/docs")).text
    assert call["security"]
    assert all(f"<code>{name}</code>" in page for name in body["schema"]["properties"])
    assert "At most 4,000 characters" in page
    assert not re.search(r"//|<script|src=", page)
    assert (await lone_app.http.post("/v1/feedback", json=body["example"])).status_code == 202


@pytest.mark.parametrize(
    "deployed",
    [
        {"database_url": "postgresql://db/x"},
        {"nats_url": "nats://nats"},
        {"host": "0.0.0.0"},
        {"host": "pod"},
    ],
)
def test_a_deployed_service_needs_a_given_token(deployed):
    with pytest.raises(BadInput, match="TRACEJURY_FEEDBACK_TOKEN must be set"):
        feedback_token(load_settings(**deployed))
    assert feedback_token(load_settings(feedback_token="given\n", **deployed)) == "given"


def test_a_blank_token_is_no_token():
    with pytest.raises(BadInput, match="blank"):
        feedback_token(load_settings(feedback_token=" "))


def test_local_mode_generates_one_token_and_keeps_it():
    tokens = {feedback_token(load_settings(host=host)) for host in ("127.0.0.1", "::1", "localhost")}
    assert [len(each) for each in tokens] == [43]
