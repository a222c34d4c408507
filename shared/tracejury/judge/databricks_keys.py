"""Temporary Bedrock keys from a service credential in Unity Catalog."""

import os
import threading
import time
from collections.abc import Callable

from tracejury.errors import BadInput, first_line
from tracejury.judge.faults import Cause, Fault
from tracejury.threads import in_thread
from tracejury.tracking.databricks import is_databricks
from tracejury.tracking.databricks.workspace import Workspace

_AHEAD = 600  # seconds before their end at which keys are renewed
_LAST_USE = 30  # a key that ends sooner might end on the way
_REST = 10  # after a failure, so that callers who waited for it do not each ask again
_PREFERRED_BY_LITELLM = ("AWS_BEARER_TOKEN_BEDROCK", "AWS_PROFILE_NAME")


class TemporaryKeys:
    """They go with each request, never into the environment, which other AWS clients here would read."""

    def __init__(self, name: str, model: str, clock: Callable[[], float] = time.time) -> None:
        if not model.startswith("bedrock"):
            raise BadInput(
                f"--judge-credential gives keys for Bedrock, but the judge is {model}: "
                "set TRACEJURY_JUDGE_MODEL to bedrock/..., or leave the credential out."
            )
        if rival := next((each for each in _PREFERRED_BY_LITELLM if os.environ.get(each)), None):
            raise BadInput(f"{rival} would be used instead of --judge-credential: unset one of them.")
        uri = os.environ.get("MLFLOW_TRACKING_URI", "")
        self._workspace = Workspace(uri) if is_databricks(uri) else Workspace()
        self._name, self._clock = name, clock
        self._keys: dict[str, str] = {}
        self._usable_until = self._renew_at = self._tried_at = 0.0
        self._failure = ""
        self._renewing = threading.Lock()  # asyncio's would belong to one event loop

    async def arguments(self) -> dict[str, str]:
        """Keyword arguments for litellm, to be asked for before every request."""
        if (now := self._clock()) >= self._renew_at:
            # While this caller renews them, the others go on with the keys that still hold.
            self._renew_at = min(now + _REST, self._usable_until)
            await in_thread(self._renew, now)
        if self._clock() >= self._usable_until:
            raise Fault(Cause.CREDENTIALS, f"Databricks gave no keys for {self._name}: {self._failure}")
        return self._keys

    def _renew(self, wanted_at: float) -> None:
        with self._renewing:
            if self._tried_at >= wanted_at:
                return
            try:
                self._keys, ends_at = self._ask()
                self._usable_until = ends_at - _LAST_USE
                self._renew_at = ends_at - max(min(_AHEAD, (ends_at - self._clock()) / 2), _LAST_USE)
            except (OSError, ValueError) as error:
                self._failure = first_line(error, 200).partition(" Config: ")[0]  # the SDK adds its settings
                self._renew_at = self._clock() + _REST
            self._tried_at = self._clock()

    def _ask(self) -> tuple[dict[str, str], float]:
        given = self._workspace.client.credentials.generate_temporary_service_credential(self._name)
        keys, ends_at = given.aws_temp_credentials, (given.expiration_time or 0) / 1000
        if not (keys and keys.access_key_id and keys.secret_access_key and keys.session_token):
            raise ValueError("it is not a credential for AWS")
        if ends_at <= self._clock() + _LAST_USE:
            raise ValueError("they have expired already, unless this machine's clock is wrong")
        return {
            "aws_access_key_id": keys.access_key_id,
            "aws_secret_access_key": keys.secret_access_key,
            "aws_session_token": keys.session_token,
        }, ends_at
