"""Settings: flags first, then TRACEJURY_* variables, then tracejury.toml in the working directory."""

import os
import secrets
import tempfile
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field, PrivateAttr, SecretStr, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from tracejury.errors import BadInput
from tracejury.settings.agent import AgentSettings
from tracejury.settings.core import CoreSettings
from tracejury.settings.deployment import AccessSettings, DeploymentSettings
from tracejury.settings.digest import DigestSettings
from tracejury.settings.embedding import EmbeddingSettings
from tracejury.settings.extraction import ExtractionSettings
from tracejury.settings.metrics import MetricSettings
from tracejury.settings.scorers import ScorerSettings
from tracejury.settings.spelling import nearest

FILE = Path("tracejury.toml")
# What `[experiments.NAME]` may hold. The rest is the process's: its servers, ports and slots.
PER_EXPERIMENT = frozenset(
    {"timezone", "language", "sweep_days", "max_trace_mb", "retention_days", "judge_credential"}.union(
        *(each.model_fields for each in (AgentSettings, DigestSettings, ExtractionSettings)),
        *(each.model_fields for each in (EmbeddingSettings, MetricSettings, ScorerSettings)),
    )
)


# The manual lists these subjects from the last to the first.
class Settings(
    DeploymentSettings,
    MetricSettings,
    AgentSettings,
    AccessSettings,
    DigestSettings,
    EmbeddingSettings,
    ScorerSettings,
    ExtractionSettings,
    CoreSettings,
    BaseSettings,
):
    """Several experiments.

    One deployment can serve several agents.
    """

    model_config = SettingsConfigDict(env_prefix="TRACEJURY_", env_ignore_empty=True, frozen=True)

    experiments: dict[str, dict[str, Any]] = Field({}, repr=False)  # as written: see `for_experiment`
    """Settings that [hold for one experiment](#several-agents), by its name. They may include secrets."""
    _resolved: dict[str | None, "Settings"] = PrivateAttr(default_factory=dict)  # None: any other experiment

    def for_experiment(self, name: str) -> "Settings":
        """The settings under which this experiment's work is done."""
        return self if name == self.experiment else self._resolved.get(name) or self._resolved.get(None, self)

    @property
    def named_experiments(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.experiment, *self.experiments])))

    def names(self, name: str, experiment_id: str) -> bool:
        return name in self.experiments or self.experiment in (name, experiment_id)

    @property
    def variations(self) -> list["Settings"]:
        """All that `for_experiment` can give."""
        return [self, *(each for each in self._resolved.values() if each is not self)]

    @property
    def judged_at_once(self) -> int:
        """How many traces a scorer has at the judge."""
        if "judge_parallel" in self.model_fields_set:
            return self.judge_parallel
        return max(self.judge_parallel, *(min(each.judge_max_in_flight or 0, 64) for each in self.variations))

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

    def backups(self) -> Path:
        return (self.backup_dir or self.home / "backups").expanduser().absolute()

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

    def of_one_experiment(self) -> "Settings":
        """For a command that would take the only known experiment, and so miss that one's own settings."""
        if self.experiments:
            self.require_experiment()
        return self

    def require_experiment(self) -> str:
        if not self.experiment:
            raise BadInput("No experiment is named: pass --experiment or set TRACEJURY_EXPERIMENT.")
        return self.experiment


def load_settings(**flags: object) -> Settings:
    """The settings of the experiment that is named, if one is. A flag that is None was not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        file, variables = _read_file(), EnvSettingsSource(Settings)()
    except SettingsError as error:
        raise BadInput(f"A TRACEJURY_* variable that holds a list or table must be JSON: {error}.") from None
    in_file, in_variable = _sections(file, str(FILE)), _sections(variables, "TRACEJURY_EXPERIMENTS")
    sections = {name: in_file.get(name, {}) | in_variable.get(name, {}) for name in in_file | in_variable}

    def load(name: str | None) -> Settings:
        layers = file | in_file.get(name or "", {}) | variables | in_variable.get(name or "", {}) | given
        own = _validated(layers | {"experiments": sections}, name)
        return _apart_from(general, own, sections[name]) if name else own

    general = load(None)
    if not sections:
        return general
    resolved = {None: general} | {name: load(name) for name in sections}
    for each in resolved.values():
        each._resolved = resolved
    if general.experiment not in resolved and str(general.experiment).isdecimal():
        raise BadInput(
            f"Experiment {general.experiment} is given by its id, but [experiments.NAME] goes by name: "
            "give its name, so that it gets its own settings."
        )
    return resolved.get(general.experiment, general)


def _apart_from(general: Settings, own: Settings, section: dict[str, Any]) -> Settings:
    """Keeps a general model's address from another provider, and its key from another address."""
    for role in ("judge", "embedding"):
        provider, base, key = (f"{role}_{each}" for each in ("provider", "api_base", "api_key"))
        if not getattr(general, f"{role}_model"):
            continue
        if getattr(own, provider) != getattr(general, provider) and base not in section:
            own = own.model_copy(update={base: None})
        if any(getattr(own, each) != getattr(general, each) for each in (provider, base)):
            own = own.model_copy(update={key: SecretStr(str(section[key])) if section.get(key) else None})
    return own


def _validated(values: dict[str, Any], section: str | None) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        fault, where = error.errors()[0], f" of experiment {section!r}" if section else ""
        name = ".".join(map(str, fault["loc"]))
        cause = fault["msg"].removeprefix("Value error, ")
        raise BadInput(f"The setting {name}{where} is wrong: {cause}" if name or where else cause) from None


def _sections(values: dict[str, Any], source: str) -> dict[str, dict[str, Any]]:
    sections = values.get("experiments", {})
    if not isinstance(sections, dict) or not all(isinstance(each, dict) for each in sections.values()):
        raise BadInput(f"In {source}, experiments must hold a table for each one: [experiments.NAME].")
    for name, section in sections.items():
        _require_known(section, f"Experiment {name!r} in {source}", " Put a name with dots in quotes.")
        for key in sorted(section.keys() - PER_EXPERIMENT):
            raise BadInput(
                f"Experiment {name!r} in {source} sets {key}, which all share: move it to the top."
            )
    return sections


def _read_file() -> dict[str, Any]:
    if not FILE.exists():
        return {}
    try:
        values = tomllib.loads(FILE.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise BadInput(f"{FILE} cannot be read: {error}.") from None
    _require_known(values, str(FILE))
    return values


def _require_known(values: dict[str, Any], where: str, about_tables: str = "") -> None:
    for key, value in values.items():
        if key not in Settings.model_fields:
            # [judge] with model = ... is a natural way to misspell judge_model.
            is_table = isinstance(value, dict) and value
            hint = nearest(f"{key}_{next(iter(value))}" if is_table else key, Settings.model_fields)
            raise BadInput(f"{where} has an unknown key {key!r}.{hint}{about_tables if is_table else ''}")
