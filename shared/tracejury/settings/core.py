"""Where things are, and what is scored."""

from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, Field, SecretStr, field_validator

from tracejury.settings.spelling import nearest


def _is_nats_address(text: str) -> bool:
    try:
        url = urlsplit(text.strip() if "://" in text else f"nats://{text.strip()}")
        has_host = bool(url.hostname) and " " not in str(url.hostname)
        return url.scheme in ("nats", "tls", "ws", "wss") and has_host and url.port != 0
    except ValueError:
        return False


class CoreSettings(BaseModel):
    home: Path = Field(default_factory=lambda: Path.home() / ".tracejury")
    database_url: SecretStr | None = None
    nats_url: SecretStr | None = None
    nats_credentials: Path | None = None
    nats_ca: Path | None = None
    nats_replicas: int = Field(1, ge=1, le=5)
    mlflow_ui_url: str | None = None

    experiment: str | None = None
    timezone: str = "Asia/Seoul"
    language: Literal["en", "ko"] = "en"
    sweep_days: int = Field(3, ge=0, le=31)
    fetch_parallel: int = Field(8, ge=1, le=128)
    judge_parallel: int = Field(3, ge=1, le=512)
    max_trace_mb: int = Field(100, ge=1)

    mask_key: SecretStr | None = None
    host: str = "127.0.0.1"
    log_level: Literal["debug", "info", "warning", "error"] | None = None

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("language", "log_level", mode="before")
    @classmethod
    def _lower(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("nats_url")
    @classmethod
    def _nats_addresses(cls, given: SecretStr | None) -> SecretStr | None:
        if given and not all(map(_is_nats_address, given.get_secret_value().split(","))):
            # It may hold a password, so it is not quoted.
            raise ValueError("write nats://HOST:PORT or tls://HOST:PORT, with commas between several.")
        return given

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            hint = nearest(name, available_timezones()) or " Use a name such as Asia/Seoul."
            raise ValueError(f"{name!r} is not a time zone.{hint}") from None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)
