import uuid
from dataclasses import replace

import httpx
import pytest

from tests.support.runtime import rows
from tests.support.servers import free_port
from tracejury.days import today
from tracejury.masking import Masker
from tracejury.messaging.bus import Bus
from tracejury.service.runtime import Runtime
from tracejury.settings import load_settings
from tracejury.tracking.client import MlflowStore
from tracejury.tracking.trace import Assessment
from tracejury_feedback.app import feedback_service
from tracejury_feedback.catch_up import catch_up
from tracejury_reporter.thumbs import CURRENT

TOKEN = "a-token-for-tests"


class App:
    """An app's view: the API in this process, MLflow, and what counts. No consumer runs by itself."""

    def __init__(self, db, store, experiment=None, nats_url=None, **settings):
        loaded = load_settings(feedback_token=TOKEN, experiment=experiment and experiment.name, **settings)
        nats_url = nats_url or f"nats://127.0.0.1:{free_port()}"
        self.db, self.store, self.experiment = db, store, experiment
        self.runtime = Runtime(loaded, db, Bus(nats_url, loaded), store, Masker(loaded.secret("mask_key")))
        self.service = feedback_service(self.runtime)
        self.http = httpx.AsyncClient(
            transport=httpx.ASGITransport(self.service.api),
            base_url="http://feedback",
            headers={"Authorization": f"Bearer {TOKEN}"},
        )

    async def send(self, trace_id=None, liked=False, user="u1", **fields):
        body = {"trace_id": trace_id, "liked": liked, "user": user, **fields}
        reply = await self.http.post("/v1/feedback", json=body)
        assert reply.status_code == 202, reply.text

    def write(self, trace_id, value, user="u1", reason=None, source="HUMAN"):
        """Straight to MLflow."""
        assessment = Assessment(f"a-{uuid.uuid4().hex}", "user_feedback", value, reason, source, user)
        self.store.add_assessment(trace_id, assessment)
        return assessment

    def edit(self, trace_id, assessment, **changes):
        self.store.update_assessment(trace_id, replace(assessment, **changes))

    async def catch_up(self, experiment=None):
        await catch_up(self.runtime, experiment or self.experiment, today(self.runtime.settings.zone))

    def current(self):
        return rows(self.db, CURRENT)

    def counted(self):
        return sorted((row.user, row.liked, row.reason) for row in self.current())

    def in_mlflow(self, trace_id):
        valid = (each for each in self.store.info(trace_id).assessments if each.valid)
        return sorted((each.source_id, each.value, each.rationale) for each in valid)


@pytest.fixture
def make_app():
    return App


@pytest.fixture
def app(db, store, experiment):
    return App(db, store, experiment)


@pytest.fixture
def quick_app(sqlite, store, experiment):
    """For tests whose subject is not SQL."""
    return App(sqlite, store, experiment)


@pytest.fixture
def lone_app(sqlite):
    """Neither MLflow nor NATS is there."""
    return App(sqlite, MlflowStore(f"http://127.0.0.1:{free_port()}"))
