"""/healthz fails only when a restart is the last thing left to try."""

import signal
from contextlib import suppress

import httpx
import pytest

from tests.support.runtime import eventually, runtime_for
from tests.support.servers import NatsServer, listens, wait_for
from tracejury.errors import Unavailable
from tracejury.messaging.bus import NATS_ERRORS, STREAM
from tracejury.messaging.events import TraceQueued
from tracejury.service.app import Service
from tracejury.service.serving import with_probes
from tracejury_cli.local.private_nats import find_nats_server


class Replica:
    def __init__(self, runtime):
        self.service = Service("scorer", runtime)
        self.service.subscriber("scorer", TraceQueued, slots=2, set_aside=None)(None)
        self.bus, (self.consumer,) = self.service.bus, self.service.consumers
        self._app = with_probes(self.service)

    async def after_two_minutes(self, path="/healthz"):
        """As if they had passed, with the consumer checked on as it is every second."""
        self.consumer.seen_at -= 120
        for _ in range(2):
            with suppress(Unavailable, *NATS_ERRORS):
                await self.consumer.check()
        transport = httpx.ASGITransport(self._app)
        async with httpx.AsyncClient(transport=transport, base_url="http://replica") as client:
            return (await client.get(path)).status_code


class TokenNats(NatsServer):
    @property
    def url(self):
        return f"nats://first@127.0.0.1:{self.port}"

    def start(self):
        self._configure("first")
        self.spawn([find_nats_server(), "-a", "127.0.0.1", "-p", str(self.port), "-c", "conf"])
        wait_for(lambda: listens(self.port), what="nats-server")
        return self

    def revoke(self):
        self._configure("second")
        self.process.send_signal(signal.SIGHUP)

    def _configure(self, token):
        (self.folder / "conf").write_text(f"authorization {{token: {token}}}\njetstream {{store_dir: '.'}}")


@pytest.fixture
def nats(tmp_path):
    with TokenNats(tmp_path / "nats") as server:
        yield server


@pytest.fixture
async def replica(sqlite, nats):
    async with runtime_for(sqlite, nats) as runtime:
        replica = Replica(runtime)
        async with replica.service.running():
            await eventually(lambda: replica.bus.broker.running)
            assert await replica.after_two_minutes() == 200
            yield replica


async def test_a_vanished_consumer_fails_liveness_only_while_it_cannot_be_brought_back(replica):
    jetstream = replica.bus.jetstream
    await jetstream.delete_stream(STREAM.name)
    assert await replica.after_two_minutes() == 200

    await jetstream.delete_stream(STREAM.name)
    await jetstream.add_stream(name="OTHER", subjects=["traces.*"])
    assert await replica.after_two_minutes() == 503

    await jetstream.delete_stream("OTHER")
    assert await replica.after_two_minutes() == 200


async def test_an_outage_of_nats_fails_readiness_but_restarts_nothing(replica, nats):
    nats.stop()
    await eventually(lambda: not replica.bus.connected, 10)
    assert await replica.after_two_minutes() == 200
    assert await replica.after_two_minutes("/readyz") == 503


async def test_a_connection_that_nats_closed_for_good_fails_liveness_and_does_not_block_the_process(
    replica, nats
):
    nats.revoke()
    await eventually(lambda: not replica.bus.connected, 10)
    assert await replica.after_two_minutes() == 503
