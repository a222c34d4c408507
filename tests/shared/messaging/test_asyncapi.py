import json
from datetime import date
from pathlib import Path

import jsonschema
from fastapi.testclient import TestClient

from tracejury.messaging.events import TOPICS, TraceQueued, asyncapi
from tracejury.service.runtime import Service
from tracejury.service.serving import with_probes

PUBLISHED = Path(__file__).parents[3] / "docs" / "asyncapi.json"


def test_the_document_in_docs_is_the_one_that_the_models_give():
    advice = "run: python -m tracejury.events.asyncapi > docs/asyncapi.json"
    assert json.loads(PUBLISHED.read_text()) == asyncapi.document(), advice


def test_a_real_event_fits_its_channel_and_every_channel_is_on_the_stream():
    channels, event = asyncapi.document()["channels"], TraceQueued(day=date(2026, 10, 26), trace_id="tr-1")
    assert {"traces", "verdicts", "feedback", "deliveries", "digests"} <= set(channels) <= set(TOPICS)
    assert channels["traces"]["address"].format(date=event.day) == event.subject
    schema = jsonschema.Draft7Validator(channels["traces"]["messages"]["TraceQueued"]["payload"])
    assert schema.is_valid(event.model_dump(mode="json"))
    assert not schema.is_valid({"day": "2026-10-26"})


def test_a_service_shows_the_document_and_gains_no_route_that_takes_anything():
    app = with_probes(None, Service("scorer"))
    assert TestClient(app).get("/asyncapi.json").json() == asyncapi.document()
    assert {method for route in app.routes for method in route.methods} == {"GET"}
