import socket

import pytest

from tracejury.errors import BadInput
from tracejury.service.serving import listen


def test_a_connection_sends_small_replies_at_once():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_port_that_is_taken_is_named():
    with listen("127.0.0.1", 0) as taken, pytest.raises(BadInput, match="choose another port"):
        listen(*taken.getsockname())
