"""The demo's own MLflow server."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tracejury.environment import OFFLINE
from tracejury_cli.local.shared_server import shared_server


@contextmanager
def private_mlflow(folder: Path) -> Iterator[str]:
    environment = {
        # Nothing of the user's own MLflow; and no `docker` on the PATH, or the server calls its socket.
        **{name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")},
        "PATH": str(folder),
        **OFFLINE,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # 2 processes instead of 16
        "AWS_EC2_METADATA_DISABLED": "true",
    }

    def command(port: int) -> list[str]:
        options = f"--backend-store-uri sqlite:///mlflow.db --host 127.0.0.1 --port {port} --workers 1"
        return [sys.executable, "-m", "mlflow", "server", *options.split()]

    with shared_server(folder, command, start_seconds=120, environment=environment) as port:
        yield f"http://127.0.0.1:{port}"
