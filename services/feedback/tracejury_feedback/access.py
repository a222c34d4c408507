"""The bearer token."""

from tracejury.settings import Settings
from tracejury.tokens import service_token


def feedback_token(settings: Settings) -> str:
    return service_token(settings, "feedback", "your app")
