"""Temporary Bedrock keys from a service credential in Unity Catalog."""

import asyncio
import os
import time
from collections.abc import Mapping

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

    advice = "Check --judge-credential, and that this Databricks identity has access to it."

    def __init__(self, name: str, model: str) -> None:
        if not model.startswith("bedrock"):
            raise BadInput(
                f"--judge-credential gives keys for Bedrock, but the judge is {model}: "
                "set TRACEJURY_JUDGE_MODEL to bedrock/..., or leave the credential out."
            )
        if rival := next((each for each in _PREFERRED_BY_LITELLM if os.environ.get(each)), None):
            raise BadInput(f"{rival} would be used instead of --judge-credential: unset one of them.")
        uri = os.environ.get("MLFLOW_TRACKING_URI", "")
        self._workspace = Workspace(uri) if is_databricks(uri) else Workspace()
        self._name = name
        self._keys: dict[str, str] = {}
        self._usable_until = self._renew_at = 0.0
        self._failure = ""
        self._renewing = asyncio.Lock()

    async def arguments(self) -> Mapping[str, str]:
        # While one caller renews them, the others go on with the keys that still hold.
        if not (self._renewing.locked() and time.time() < self._usable_until):
            async with self._renewing:
                if time.time() >= self._renew_at:
                    await self._renew()
        if time.time() >= self._usable_until:
            raise Fault(Cause.CREDENTIALS, f"Databricks gave no keys for {self._name}: {self._failure}")
        return self._keys

    async def _renew(self) -> None:
        try:
            self._keys, ends_at = await in_thread(self._ask)
        except (OSError, ValueError) as error:
            self._failure = first_line(error, 200).partition(" Config: ")[0]  # the SDK adds all its settings
            self._renew_at = time.time() + _REST
            return
        self._usable_until = ends_at - _LAST_USE
        self._renew_at = ends_at - max(min(_AHEAD, (ends_at - time.time()) / 2), _LAST_USE)

    def _ask(self) -> tuple[dict[str, str], float]:
        given = self._workspace.client.credentials.generate_temporary_service_credential(self._name)
        keys, ends_at = given.aws_temp_credentials, (given.expiration_time or 0) / 1000
        if not (keys and keys.access_key_id and keys.secret_access_key and keys.session_token):
            raise ValueError("it is not a credential for AWS")
        if ends_at <= time.time() + _LAST_USE:
            raise ValueError("they have expired already, unless this machine's clock is wrong")
        return {
            "aws_access_key_id": keys.access_key_id,
            "aws_secret_access_key": keys.secret_access_key,
            "aws_session_token": keys.session_token,
        }, ends_at
