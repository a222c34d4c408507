"""The tokens that guard the services' HTTP sides."""

import ipaddress
from typing import Literal

from tracejury.errors import BadInput
from tracejury.settings import Settings


def service_token(settings: Settings, name: Literal["feedback", "review"], holders: str) -> str:
    """The configured one. Only a service that nothing but this machine can reach gets a generated one."""
    variable = f"TRACEJURY_{name.upper()}_TOKEN"
    if not getattr(settings, f"{name}_token") and (sign := _sign_of_deployment(settings)):
        raise BadInput(
            f"{variable} must be set {sign}: "
            f"give the service and {holders} the same value, such as the output of `openssl rand -hex 32`."
        )
    token = settings.secret(f"{name}_token").strip()  # a secret made from a file often ends in a newline
    if not (token and token.isascii() and token.isprintable()):
        raise BadInput(
            f"The {name} token is blank or holds characters that a header cannot carry: "
            f"set {variable} to a value such as the output of `openssl rand -hex 32`."
        )
    return token


def _sign_of_deployment(settings: Settings) -> str | None:
    if settings.is_fleet:
        return "with a shared database"
    if settings.nats_url:
        return "with a shared NATS server"
    try:
        local = ipaddress.ip_address(settings.host).is_loopback
    except ValueError:
        local = settings.host.lower() == "localhost"
    return None if local else f"to listen on {settings.host or 'every address'}"
