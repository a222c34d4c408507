import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.servers import listens, wait_for
from tracejury.errors import BadInput
from tracejury.settings import load_settings
from tracejury_cli.local import private_nats
from tracejury_cli.local.private_nats import nats_url

USER = """
import time
from tracejury.settings import load_settings
from tracejury_cli.local.private_nats import nats_url
with nats_url(load_settings()) as url:
    print(url, flush=True)
    time.sleep(60)
"""


def port_of(url):
    return int(url.rsplit(":", 1)[1])


def test_commands_that_share_a_home_share_one_server_which_ends_with_the_last():
    with nats_url(load_settings()) as first:
        with nats_url(load_settings()) as second:
            assert first == second
        assert listens(port_of(first))
    assert not listens(port_of(first))
    with nats_url(load_settings()) as later:
        assert listens(port_of(later))


def test_the_server_outlives_its_starter_and_ends_after_the_last_kill():
    users = [
        subprocess.Popen([sys.executable, "-c", USER], stdout=subprocess.PIPE, text=True) for _ in range(2)
    ]
    try:
        (url,) = {user.stdout.readline() for user in users}
        starter, other = sorted(users, key=lambda user: not psutil.Process(user.pid).children())
        keeper, server = psutil.Process(starter.pid).children(recursive=True)
        starter.kill()
        starter.wait()
        os.kill(server.pid, signal.SIGKILL)
        wait_for(lambda: [each for each in keeper.children() if each != server] and listens(port_of(url)))
        other.kill()
        wait_for(lambda: not listens(port_of(url)), 10)
    finally:
        for user in users:
            user.kill()
            user.communicate()


def test_without_a_server_or_apt_the_install_command_is_printed(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(private_nats, "_DEBIAN_PLACE", str(tmp_path))
    with pytest.raises(BadInput, match=r"not installed: run `\w+ install"):
        private_nats.find_nats_server()
