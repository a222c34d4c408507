import pytest

from tests.support.servers import free_port
from tracejury.db.database import DatabaseUnavailable
from tracejury.settings import load_settings
from tracejury_cli import wiring


def test_a_service_that_starts_while_the_database_is_down_waits_for_a_while():
    pauses = []
    settings = load_settings(database_url=f"postgresql://127.0.0.1:{free_port()}/none")
    with pytest.raises(DatabaseUnavailable, match="refused"):
        wiring.database_once_up(settings, 5, clock=lambda: sum(pauses), sleep=pauses.append)
    assert pauses == [2, 2, 2]
