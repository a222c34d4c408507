"""Where things are, what is scored, who may reach the services, and how long text is kept."""

import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, Field, SecretStr, field_validator

from tracejury.settings.spelling import ANY_CASE, nearest

SHORTEST_RETENTION = 30  # a digest compares the reasons of three weeks of dislikes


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
    warehouse: str | None = None  # this and the next: only for a Databricks workspace
    judge_credential: str | None = None

    experiment: str | None = None
    timezone: str = "Asia/Seoul"
    language: Annotated[Literal["en", "ko"], ANY_CASE] = "en"
    sweep_days: int = Field(3, ge=0, le=31)
    fetch_parallel: int = Field(8, ge=1, le=128)
    judge_parallel: int = Field(3, ge=1, le=512)
    max_trace_mb: int = Field(100, ge=1)

    mask_key: SecretStr | None = None
    host: str = "127.0.0.1"
    log_level: Annotated[Literal["debug", "info", "warning", "error"] | None, ANY_CASE] = None

    feedback_token: SecretStr | None = None
    feedback_wait_days: int = Field(7, ge=1, le=90)
    feedback_scan_minutes: float = Field(15, gt=0, le=1440)
    review_token: SecretStr | None = None
    review_identity_header: str | None = Field(None, pattern=r"^[A-Za-z0-9-]+$")

    backup_dir: Path | None = None  # None: `backups` in the home
    retention_days: int = Field(90, ge=0, le=36_500)  # 0: text never expires

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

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

    @field_validator("warehouse")
    @classmethod
    def _warehouse_id(cls, given: str | None) -> str | None:
        """The workspace shows it as the end of an HTTP path, which is what people copy."""
        warehouse = (given or "").strip().removeprefix("/sql/1.0/warehouses/")
        if not re.fullmatch(r"[A-Za-z0-9]*", warehouse):  # it becomes part of a URL
            raise ValueError("give the SQL warehouse's id, such as 1a2b3c4d5e6f7a8b, and not its name.")
        return warehouse or None

    @field_validator("retention_days")
    @classmethod
    def _long_enough(cls, days: int) -> int:
        if 0 < days < SHORTEST_RETENTION:
            raise ValueError(
                f"a digest looks back three weeks, so give {SHORTEST_RETENTION} days or more, "
                "or 0 to keep text for good."
            )
        return days

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)
