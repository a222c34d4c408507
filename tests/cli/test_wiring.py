import pytest

from tests.support.servers import free_port
from tracejury.db.database import DatabaseUnavailable
from tracejury.settings import load_settings
from tracejury_cli import wiring


def test_a_service_that_starts_while_the_database_is_down_waits_for_a_while(monkeypatch):
    pauses = []
    monkeypatch.setattr(wiring, "_START_PATIENCE", 5)
    clock = type("Clock", (), {"monotonic": lambda: sum(pauses), "sleep": pauses.append})
    monkeypatch.setattr(wiring, "time", clock)
    with pytest.raises(DatabaseUnavailable, match="refused"):
        wiring._database_once_up(load_settings(database_url=f"postgresql://127.0.0.1:{free_port()}/none"))
    assert pauses == [2, 2, 2]
