"""The bearer token."""

import ipaddress

from tracejury.errors import BadInput
from tracejury.settings import Settings


def feedback_token(settings: Settings) -> str:
    """The configured one. Only a service that nothing but this machine can reach gets a generated one."""
    if not settings.feedback_token and (sign := _sign_of_deployment(settings)):
        raise BadInput(
            f"TRACEJURY_FEEDBACK_TOKEN must be set {sign}: "
            "give the service and your app the same value, such as the output of `openssl rand -hex 32`."
        )
    token = settings.secret("feedback_token").strip()  # a secret made from a file often ends in a newline
    if not (token and token.isascii() and token.isprintable()):
        raise BadInput(
            "The feedback token is blank or holds characters that a header cannot carry: "
            "set TRACEJURY_FEEDBACK_TOKEN to a value such as the output of `openssl rand -hex 32`."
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
