import os
import socket
import uuid
from unittest import mock

import pytest

from tests.support.workspace import TOKEN, Workspace


@pytest.fixture
def workspace(mlflow_url, tmp_path, monkeypatch):
    """Named by a profile that is not the default. Nothing beyond loopback may even be looked up."""
    stand_in, profile = Workspace(mlflow_url), f"p{uuid.uuid4().hex[:8]}"
    stand_in.profiles = tmp_path / "databrickscfg"
    stand_in.profiles.write_text(f"[{profile}]\nhost = {stand_in.url}\ntoken = {TOKEN}\n")
    elsewhere, resolve = [], socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        if host not in ("127.0.0.1", b"127.0.0.1", "localhost"):
            elsewhere.append(host)
            raise OSError(f"{host} is not on loopback")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    with mock.patch.dict(os.environ):
        for name in [
            each for each in os.environ if each.startswith(("DATABRICKS_", "AWS_PROFILE", "AWS_BEARER"))
        ]:
            del os.environ[name]
        os.environ["DATABRICKS_CONFIG_FILE"] = str(stand_in.profiles)
        os.environ["MLFLOW_TRACKING_URI"] = f"databricks://{profile}"
        yield stand_in
    stand_in.close()
    assert elsewhere == []
