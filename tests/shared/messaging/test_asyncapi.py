import json
import subprocess
import sys
from datetime import date
from pathlib import Path

import jsonschema
from fastapi.testclient import TestClient

from tests.support.runtime import unconnected
from tracejury.messaging.events import MESSAGES, TraceQueued
from tracejury.service.serving import with_probes
from tracejury_scorer.app import scorer_service

PUBLISHED = json.loads((Path(__file__).parents[3] / "docs" / "asyncapi.json").read_text())


def test_the_document_in_docs_is_the_one_that_faststream_gives():
    printed = subprocess.check_output([sys.executable, "-m", "tracejury.messaging.asyncapi"])
    given = json.loads(printed)
    given["info"]["version"] = PUBLISHED["info"][
        "version"
    ]  # an editable install keeps the version it began with
    assert given == PUBLISHED, "run: python -m tracejury.messaging.asyncapi > docs/asyncapi.json"


def test_a_real_event_fits_its_channel():
    channels, event = PUBLISHED["channels"], TraceQueued(day=date(2026, 10, 26), trace_id="tr-1")
    assert set(channels) == {each.topic for each in MESSAGES}
    assert channels["traces"]["address"].format(date=event.day) == event.subject
    schema = jsonschema.Draft7Validator(PUBLISHED["components"]["schemas"]["TraceQueued"])
    assert schema.is_valid(event.model_dump(mode="json"))
    assert not schema.is_valid({"day": "2026-10-26"})


def test_a_service_shows_what_it_receives_but_no_password_and_no_route_that_takes_anything(sqlite):
    app = with_probes(scorer_service(unconnected(sqlite, url="nats://kim:hunter2@127.0.0.1:1")))
    reply = TestClient(app).get("/asyncapi.json")
    received = [
        each["channel"]["$ref"] for each in reply.json()["operations"].values() if each["action"] == "receive"
    ]
    assert {each.rpartition("/")[2] for each in received} == {
        "traces:scorer",
        "verdicts:mlflow-writer",
        "examples:calibration",
        "conversations:conversation-scorer",
    }
    assert "hunter2" not in reply.text
    assert {method for route in app.routes for method in route.methods} == {"GET"}
