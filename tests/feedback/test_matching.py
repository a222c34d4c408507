"""A process whose MLflow server is another one, or is down, must not stand in a right one's way."""

import time
import uuid
from contextlib import suppress

import pytest

from tests.support.runtime import rows
from tests.support.servers import free_port
from tests.support.traces import log_turn, new_trace_id
from tracejury.db.tables.feedback import feedback
from tracejury.db.tables.scoring import work as work_table
from tracejury.messaging import work
from tracejury.messaging.events import FeedbackReceived
from tracejury.tracking.client import MlflowStore
from tracejury.tracking.store import MlflowUnavailable
from tracejury_feedback.matching import Matcher


@pytest.mark.parametrize(("days_old", "down"), [(1, False), (8, False), (1, True)])
async def test_a_thumb_that_another_server_lacks_is_matched_at_once(app, make_app, days_old, down):
    # The same server under another address is another one for as long as it lacks the trace.
    address = (
        f"http://127.0.0.1:{free_port()}" if down else app.store.address.replace("127.0.0.1", "localhost")
    )
    wrong, trace_id = make_app(app.db, MlflowStore(address)), new_trace_id()
    await wrong.send(trace_id)
    with app.db.write() as connection:
        connection.execute(feedback.update().values(given_at=time.time() - days_old * 24 * 3600))
        event = FeedbackReceived.model_validate(connection.execute(work_table.select()).one().event)
        job = work.claim(connection, event, uuid.uuid4().hex)
    with suppress(MlflowUnavailable):
        Matcher(wrong.runtime).work_on(job)
    assert rows(app.db, feedback)[0].state == ("given_up" if days_old > 7 else "waiting")
    log_turn(app.store, app.experiment, trace_id=trace_id)
    Matcher(app.runtime).search_after_others()
    assert app.counted() == app.in_mlflow(trace_id) == [("u1", False, None)]
    assert not rows(app.db, work_table)
