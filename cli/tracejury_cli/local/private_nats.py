"""The NATS server to use: the configured one, or the home's own, from a binary that is found or unpacked."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tracejury.errors import BadInput
from tracejury.settings import Settings
from tracejury_cli.local.shared_server import shared_server
from tracejury_cli.output import note

_DEBIAN_PLACE = "/usr/sbin"  # not on an ordinary user's PATH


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

    with shared_server(folder, command, start_seconds=30) as port:
        yield f"nats://{json.loads(config.read_text())['authorization']['token']}@127.0.0.1:{port}"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "tracejury"


def find_nats_server() -> str:
    cache = cache_folder()
    places = os.pathsep.join([*os.get_exec_path(), _DEBIAN_PLACE, str(cache)])
    if found := shutil.which("nats-server", path=places):
        return found
    if shutil.which("apt-get") and shutil.which("dpkg"):
        return unpack_package(cache)
    command = (
        "brew install nats-server"
        if sys.platform == "darwin"
        else "go install github.com/nats-io/nats-server/v2@latest"
    )
    raise BadInput(f"nats-server is not installed: run `{command}`, or set TRACEJURY_NATS_URL.")


def unpack_package(cache: Path) -> str:
    """Needs no root: apt keeps its lists in a folder of ours, and nothing is installed."""
    note(f"nats-server is not installed; unpacking this system's package into {cache}.")
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        folder = Path(scratch)
        (folder / "lists" / "partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}"]
        try:
            for command in ([*apt, "update"], [*apt, "download", "nats-server"]):
                subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)
            subprocess.run(["dpkg", "-x", next(folder.glob("*.deb")), folder / "files"], check=True)
        except subprocess.SubprocessError:
            raise BadInput(
                "The nats-server package could not be downloaded: "
                "run `sudo apt-get install nats-server`, or set TRACEJURY_NATS_URL."
            ) from None
        return str(next(folder.glob("files/usr/*bin/nats-server")).replace(cache / "nats-server"))
