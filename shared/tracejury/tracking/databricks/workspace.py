"""Signing in to the workspace that MLFLOW_TRACKING_URI names. The SDK is imported on first use."""

import re
import threading
import time
from datetime import timedelta
from typing import Any

from tracejury.errors import BadInput, first_line

_WAKING = timedelta(minutes=10)
_AWAKE_SECONDS = 60  # shorter than any warehouse takes to stop by itself


class Workspace:
    """Failures are OSError, as the SDK's own are."""

    def __init__(self, uri: str = "databricks") -> None:
        named = re.fullmatch(r"databricks(?:://([^/:]+))?/?", uri)
        if not named:
            raise BadInput("MLFLOW_TRACKING_URI must be databricks, or databricks://PROFILE.")
        self._profile = named[1]  # None leaves the choice to the SDK's variables
        self._client: Any = None
        self._signing_in, self._waking = threading.Lock(), threading.Lock()
        self._awake_until = 0.0

    @property
    def client(self) -> Any:
        from databricks.sdk import WorkspaceClient
        from databricks.sdk.config import Config

        with self._signing_in:
            if self._client is None:
                try:
                    # By default the SDK keeps trying for five minutes; the work table retries instead.
                    config = Config(profile=self._profile, retry_timeout_seconds=3, http_timeout_seconds=15)
                except ValueError as error:
                    raise OSError(f"signing in to Databricks failed: {first_line(error, 200)}") from None
                self._client = WorkspaceClient(config=config)
            return self._client

    def token(self) -> str:
        """The SDK keeps it, and renews one that expires."""
        try:
            scheme, _, token = self.client.config.authenticate().get("Authorization", "").partition(" ")
        except ValueError as error:
            raise OSError(f"signing in to Databricks failed: {first_line(error, 200)}") from None
        if scheme != "Bearer":
            raise OSError("Databricks needs a token or OAuth, not a password")
        return str(token)

    def wake(self, warehouse: str) -> None:
        """Returns once the SQL warehouse runs."""
        with self._waking:
            if time.monotonic() < self._awake_until:
                return
            warehouses = self.client.warehouses
            try:
                if warehouses.get(warehouse).state.value != "RUNNING":
                    warehouses.start_and_wait(warehouse, timeout=_WAKING)
            except (ValueError, RuntimeError) as error:  # a token that is refused; a start that fails
                raise OSError(first_line(error)) from None
            self._awake_until = time.monotonic() + _AWAKE_SECONDS
