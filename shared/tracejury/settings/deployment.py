"""Where the servers and the stored data are, and who may reach the services."""

import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, SecretStr, field_validator

from tracejury.settings.spelling import ANY_CASE


def _is_nats_address(text: str) -> bool:
    try:
        url = urlsplit(text.strip() if "://" in text else f"nats://{text.strip()}")
        has_host = bool(url.hostname) and " " not in str(url.hostname)
        return url.scheme in ("nats", "tls", "ws", "wss") and has_host and url.port != 0
    except ValueError:
        return False


class DeploymentSettings(BaseModel):
    """Servers and storage.

    The defaults are local mode, in which everything runs on one machine.
    """

    home: Path = Field(default_factory=lambda: Path.home() / ".tracejury")
    """The folder for local state: the SQLite database, the private NATS server's store and generated
    secrets."""
    database_url: SecretStr | None = None
    """A `postgresql://` address, for a fleet. Without it, the database is a SQLite file in the home. With it,
    no secret is generated, and every process must be given the same ones."""
    backup_dir: Path | None = None
    """The folder that `tracejury backup` writes to, unless `--to` is given. By default it is `backups` in the
    home."""
    mask_key: SecretStr | None = None
    """The key from which the [tokens that replace personal data](privacy.md) are made. In local mode, one is
    generated and kept in the home."""
    nats_url: SecretStr | None = None
    """One or more `nats://` or `tls://` addresses, with commas between them. Without it, tracejury starts a
    private NATS server."""
    nats_credentials: Path | None = None
    """A file of NATS user credentials."""
    nats_ca: Path | None = None
    """A file with the certificate of the authority that signed the NATS server's own."""
    nats_replicas: int = Field(1, ge=1, le=5)
    """How many copies of the stream a NATS cluster keeps. It is read only when the stream is first made."""
    mlflow_ui_url: str | None = None
    """The address that links to MLflow use, if people reach it by another name than the tracking address."""
    warehouse: str | None = None
    """On [Databricks](servers.md#databricks), the id of the SQL warehouse that reads traces in Unity
    Catalog. By default it is taken from `MLFLOW_TRACING_SQL_WAREHOUSE_ID`."""
    judge_credential: str | None = None
    """On [Databricks](servers.md#databricks), the service credential that gives the judge temporary
    Bedrock keys."""
    host: str = "127.0.0.1"
    """The address that services listen on."""
    log_level: Annotated[Literal["debug", "info", "warning", "error"] | None, ANY_CASE] = None
    """The least serious message that is logged. By default it is `info` for services and `warning` for other
    commands. Logs go to standard error, as text on a terminal and as JSON otherwise."""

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

    @field_validator("warehouse")
    @classmethod
    def _warehouse_id(cls, given: str | None) -> str | None:
        """The workspace shows it as the end of an HTTP path, which is what people copy."""
        warehouse = (given or "").strip().removeprefix("/sql/1.0/warehouses/")
        if not re.fullmatch(r"[A-Za-z0-9]*", warehouse):  # it becomes part of a URL
            raise ValueError("give the SQL warehouse's id, such as 1a2b3c4d5e6f7a8b, and not its name.")
        return warehouse or None


class AccessSettings(BaseModel):
    """Feedback and review.

    These are for the [feedback API](feedback.md) and the [review pages](review.md).
    """

    feedback_token: SecretStr | None = None
    """The bearer token that your application sends to the [feedback API](feedback.md#the-token). In local
    mode, one is generated."""
    feedback_wait_days: int = Field(7, ge=1, le=90)
    """How many days a thumb waits for its trace before it is given up."""
    feedback_scan_minutes: float = Field(15, gt=0, le=1440)
    """How many minutes the feedback service waits between searches for feedback that was written straight to
    MLflow."""
    review_token: SecretStr | None = None
    """The token that people [sign in to the pages](review.md#access) with. In local mode, one is
    generated."""
    review_identity_header: str | None = Field(None, pattern=r"^[A-Za-z0-9-]+$")
    """The header in which your sign-in proxy names the user, such as `X-Forwarded-Email`. Whoever can send
    that header is signed in, so set it only if the pages can be reached through the proxy alone."""
