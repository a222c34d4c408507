"""What the bring-your-own overlay relies on."""

import pytest
from nats.js.api import ConsumerConfig

from tests.k8s.secure_nats import SecureNats
from tests.support.runtime import eventually
from tests.support.servers import certificate
from tracejury.errors import BadInput
from tracejury.messaging.bus import STREAM, Bus, BusUnavailable
from tracejury.settings import load_settings


@pytest.fixture
def server(tmp_path):
    with SecureNats(tmp_path / "secure") as server:
        yield server


def bus_for(server, url=None, **changed):
    files = {"nats_credentials": server.credentials, "nats_ca": server.authority}
    return Bus(url or server.url, load_settings(**files | changed))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
async def test_credentials_and_a_private_authority_open_jetstream(server, line_end):
    server.credentials.write_text(server.credentials.read_text(), newline=line_end)
    bus = bus_for(server)
    await bus.connect()
    await bus.declare_consumer(ConsumerConfig(durable_name="scorer", filter_subject="traces.*"))
    await bus.publish("traces.2026-10-26", b"{}")
    assert (await bus.jetstream.consumer_info(STREAM.name, "scorer")).num_pending == 1
    await bus.close()


async def test_a_renewed_credentials_file_is_used_without_a_restart(server):
    bus = bus_for(server)
    await bus.connect()
    server.stop()
    await eventually(lambda: not bus.connected, 10)
    server.change_keys()
    server.start()
    await eventually(lambda: bus.connected, 10)
    await bus.close()


async def test_a_refusal_names_its_cause(server, tmp_path):
    with pytest.raises(BusUnavailable, match="Authorization Violation"):
        await bus_for(server, nats_credentials=None).connect(0.4)
    with pytest.raises(BusUnavailable, match="certificate verify failed"):
        await bus_for(server, nats_ca=certificate(tmp_path / "other.crt")).connect(0.4)


async def test_with_an_authority_a_server_without_tls_is_not_spoken_to(server, nats):
    with pytest.raises(BusUnavailable, match="secure connection"):
        await bus_for(server, nats.url).connect(0.4)


@pytest.mark.parametrize("setting", ["nats_credentials", "nats_ca"])
@pytest.mark.parametrize("content", [None, "", "SUAnotenough\n"])
async def test_a_missing_or_wrong_file_is_named(tmp_path, setting, content):
    if content is not None:
        (tmp_path / "file").write_text(content)
    with pytest.raises(BadInput, match=f"{setting} .*file"):
        await Bus("tls://127.0.0.1:1", load_settings(**{setting: tmp_path / "file"})).connect()
