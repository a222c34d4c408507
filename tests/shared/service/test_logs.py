import json
import logging

import pytest
import structlog

from tracejury.masking import Masker
from tracejury.service.logs import configure_logging
from tracejury.settings import load_settings


@pytest.fixture(autouse=True)
def _restore_logging():
    handlers = logging.root.handlers[:]
    yield
    logging.root.handlers = handlers
    structlog.reset_defaults()


def test_lines_are_json_with_ids_and_without_secrets_or_personal_data(capsys, monkeypatch):
    monkeypatch.setenv("SOME_PROVIDER_API_KEY", "plainlookingsecret")
    configure_logging(load_settings(mask_key="another secret"), Masker("key").text, "info")
    with structlog.contextvars.bound_contextvars(trace_id="tr-1", run_id="r-1"):
        structlog.get_logger().info(
            "Failed", cause="plainlookingsecret at nats://me:pw@host for kim@example.com"
        )
        logging.getLogger("some.library").error("it said another secret")
    ours, theirs = map(json.loads, capsys.readouterr().err.splitlines())
    assert (ours["trace_id"], ours["run_id"]) == ("tr-1", "r-1")
    assert ours["cause"].startswith("*** at nats://***@host for [email:")
    assert theirs["event"] == "it said ***"
