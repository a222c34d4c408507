import pytest

from tracejury.masking.secrets import secret_stripper
from tracejury.settings import load_settings


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("bad from-the-settings, from-the-environment, from-the-caller", "bad ***, ***, ***"),
        ("at https://me:pw@host/v1", "at https://***@host/v1"),
        (
            "GET /v1?alt=json&api-key=abc&access_token=def failed",
            "GET /v1?alt=json&api-key=***&access_token=*** failed",
        ),
        ("a short word stays", "a short word stays"),
    ],
)
def test_secrets_from_every_source_are_hidden(monkeypatch, text, shown):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "from-the-environment")
    monkeypatch.setenv("SOME_KEY", "short")
    assert (
        secret_stripper(load_settings(judge_api_key="from-the-settings"), ["from-the-caller"])(text) == shown
    )
