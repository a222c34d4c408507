"""Declaring the stream in an account with limits, as hosted NATS has."""

import pytest

from tests.support.servers import NatsServer
from tracejury.messaging.bus import STREAM, Bus, BusUnavailable
from tracejury.settings import load_settings


@pytest.fixture
async def bus(limits, tmp_path):
    account = f"users: [{{user: us, password: made-up}}], jetstream: {{max_bytes_required: true, {limits}}}"
    (tmp_path / "nats.conf").write_text(f"accounts: {{hosted: {{{account}}}}}")
    with NatsServer(tmp_path / "nats", ["-c", tmp_path / "nats.conf"]) as server:
        bus = Bus(server.url.replace("//", "//us:made-up@"), load_settings())
        yield bus
        await bus.close()


@pytest.mark.parametrize(
    ("limits", "megabytes"),
    [("max_file: 1GB", 256), ("max_file: 100MB", 64), ("max_file: 1GB, store_max_stream_bytes: 10MB", 4)],
)
async def test_the_stream_gets_a_size_that_the_account_allows(bus, megabytes):
    await bus.connect()
    await bus.publish("traces.2026-10-26", b"{}")
    info = await bus.jetstream.stream_info(STREAM.name)
    assert (info.config.max_bytes, info.state.messages) == (megabytes * 2**20, 1)


@pytest.mark.parametrize("limits", ["max_file: 100KB"])
async def test_an_account_without_room_is_named_as_the_cause(bus):
    with pytest.raises(BusUnavailable, match=r"refuses the stream TRACEJURY \(insufficient storage"):
        await bus.connect()
