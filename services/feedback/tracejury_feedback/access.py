"""The bearer token."""

from tracejury.service.tokens import service_token
from tracejury.settings import Settings


def feedback_token(settings: Settings) -> str:
    return service_token(settings, "feedback", "your app")
