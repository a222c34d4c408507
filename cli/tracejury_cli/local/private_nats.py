"""The NATS server to use: the configured one, or the home's own."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from tracejury.settings import Settings
from tracejury_cli.local.nats_binary import find_nats_server
from tracejury_cli.local.shared_server import shared_server, wait_until_open


@contextmanager
def nats_url(settings: Settings) -> Iterator[str]:
    if settings.nats_url:
        yield settings.nats_url.get_secret_value()
        return
    folder = settings.state_dir() / "nats"
    config = folder / "server.conf"

    def command(port: int) -> list[str]:
        # Loopback is open to every user of the machine; the folder, and so the token, is not.
        authorization = {"token": "t" + secrets.token_hex(16)}
        options = {
            "listen": f"127.0.0.1:{port}",
            "jetstream": {"store_dir": "."},
            "authorization": authorization,
        }
        config.write_text(json.dumps(options))
        return [find_nats_server(), "-c", config.name]

    with shared_server(folder, command) as port:
        wait_until_open(folder, port, 30)
        yield f"nats://{json.loads(config.read_text())['authorization']['token']}@127.0.0.1:{port}"
