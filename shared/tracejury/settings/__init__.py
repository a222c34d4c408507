"""Settings: flags first, then TRACEJURY_* variables, then tracejury.toml in the working directory."""

import os
import secrets
import tempfile
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import SecretStr, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from tracejury.errors import BadInput
from tracejury.settings.agent import AgentSettings
from tracejury.settings.core import CoreSettings
from tracejury.settings.databricks import DatabricksSettings
from tracejury.settings.digest import DigestSettings
from tracejury.settings.extraction import ExtractionSettings
from tracejury.settings.feedback import FeedbackSettings
from tracejury.settings.judge import JudgeSettings
from tracejury.settings.metrics import MetricSettings
from tracejury.settings.review import ReviewSettings
from tracejury.settings.scorers import ScorerSettings
from tracejury.settings.spelling import nearest
from tracejury.settings.storage import StorageSettings

FILE = Path("tracejury.toml")


class Settings(
    CoreSettings,
    AgentSettings,
    DatabricksSettings,
    DigestSettings,
    FeedbackSettings,
    ExtractionSettings,
    JudgeSettings,
    ReviewSettings,
    MetricSettings,
    ScorerSettings,
    StorageSettings,
    BaseSettings,
):
    model_config = SettingsConfigDict(env_prefix="TRACEJURY_", env_ignore_empty=True, frozen=True)

    @property
    def is_fleet(self) -> bool:
        """A database server means other machines, which cannot read secrets generated on this one."""
        return bool(self.database_url and not self.database_url.get_secret_value().startswith("sqlite"))

    def state_dir(self) -> Path:
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.home).close()  # it may exist, and be read-only or another user's
        except OSError as error:
            raise BadInput(
                f"TRACEJURY_HOME ({self.home}) cannot be used ({error.strerror}): "
                "set it to a folder that you can write to."
            ) from None
        return self.home

    def secret(self, name: str) -> str:
        """The configured secret; in local mode, one that is generated once and kept in the home."""
        given: SecretStr | None = getattr(self, name)
        if given:
            return given.get_secret_value()
        if self.is_fleet:
            raise BadInput(
                f"TRACEJURY_{name.upper()} must be set with a shared database: "
                "give every process the same value, such as the output of `openssl rand -hex 32`."
            )
        path = self.state_dir() / name
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=self.home) as draft, suppress(FileExistsError):
                draft.write(secrets.token_urlsafe(32))
                draft.flush()
                os.link(draft.name, path)  # appears whole or not at all, and the first process wins
        return path.read_text().strip()

    def require_experiment(self) -> str:
        if not self.experiment:
            raise BadInput("No experiment is named: pass --experiment or set TRACEJURY_EXPERIMENT.")
        return self.experiment


def load_settings(**flags: object) -> Settings:
    """A flag that is None was not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**{**_read_file(), **EnvSettingsSource(Settings)(), **given})
    except SettingsError as error:
        raise BadInput(f"A TRACEJURY_* variable that holds a list or table must be JSON: {error}.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"]))
        cause = fault["msg"].removeprefix("Value error, ")
        raise BadInput(f"The setting {name} is wrong: {cause}" if name else cause) from None


def _read_file() -> dict[str, Any]:
    if not FILE.exists():
        return {}
    try:
        values = tomllib.loads(FILE.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise BadInput(f"{FILE} cannot be read: {error}.") from None
    for key, value in values.items():
        if key not in Settings.model_fields:
            # [judge] with model = ... is a natural way to misspell judge_model.
            meant = f"{key}_{next(iter(value))}" if isinstance(value, dict) and value else key
            raise BadInput(f"{FILE} has an unknown key {key!r}.{nearest(meant, Settings.model_fields)}")
    return values
