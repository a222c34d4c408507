import pytest

from tests.support.runtime import eventually, unconnected
from tracejury.messaging.bus import BusUnavailable
from tracejury.service.app import Service


async def test_only_a_connection_that_the_service_did_not_close_is_blamed_on_its_credentials(sqlite, nats):
    service = Service("test", unconnected(sqlite, url=nats.url))
    async with service.running():
        await eventually(lambda: service.bus.broker.running)
        await service.bus.close()
        with pytest.raises(BusUnavailable, match="credentials"):
            service.bus.require_open()
    service.bus.require_open()
