"""The files that secure the connection to NATS."""

import base64
import re
import ssl
from pathlib import Path

import nkeys
from faststream.nats import NatsJWT, NatsSecurity

from tracejury.errors import BadInput
from tracejury.settings import Settings

_CREDENTIALS = re.compile(rb"USER JWT-+\s+(\S+).*USER NKEY SEED-+\s+(SU[A-Z2-7]{56})\s", re.DOTALL)


def security(settings: Settings, url: str) -> NatsSecurity | None:
    authority = _trusting(settings.nats_ca) if settings.nats_ca else None
    if not settings.nats_credentials:
        return NatsSecurity(ssl_context=authority) if authority else None
    user = _UserCredentials(settings.nats_credentials)
    if "@" in url:
        raise BadInput("TRACEJURY_NATS_URL holds a user or token, and nats_credentials is set: keep one.")
    return NatsJWT(user.jwt, user.sign, ssl_context=authority)


class _UserCredentials:
    """Read at each connection, so that a renewed file is used.

    nats-py's own reader loops for ever on a file that has no JWT, and misreads Windows line ends.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._read()

    def jwt(self) -> bytes:
        return self._read()[1]

    def sign(self, nonce: str) -> bytes:
        return base64.b64encode(nkeys.from_seed(self._read()[2]).sign(nonce.encode()))

    def _read(self) -> re.Match[bytes]:
        try:
            found = _CREDENTIALS.search(self._path.read_bytes())
        except OSError as error:
            raise BadInput(f"nats_credentials ({self._path}) cannot be read: {error.strerror}.") from None
        if not found:
            raise BadInput(
                f"nats_credentials ({self._path}) lacks a user's JWT or seed: "
                "give the .creds file that `nsc generate creds` writes."
            )
        return found


def _trusting(authority: Path) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=authority)
    except ssl.SSLError:
        raise BadInput(f"nats_ca ({authority}) holds no certificate: give one in PEM form.") from None
    except OSError as error:
        raise BadInput(f"nats_ca ({authority}) cannot be read: {error.strerror}.") from None
