"""One attempt to post to Slack. No message made here holds the webhook's address, which is a secret."""

import logging
import re
from http.client import HTTPException
from typing import Any

from pydantic import SecretStr
from slack_sdk.webhook import WebhookClient

from tracejury.errors import TracejuryError, Unavailable
from tracejury.retry_after import seconds_to_wait

TIMEOUT_SECONDS = 10
_LONGEST_WAIT = 3600
_SILENT = logging.Logger("slack_sdk", logging.CRITICAL)  # its lines may quote the address


class SlackUnavailable(Unavailable):
    def __init__(self, what: str, cause: str, retry_after: float = 0) -> None:
        super().__init__(f"Slack did not take the {what} ({cause}).")
        self.retry_after = retry_after


class SlackRefused(TracejuryError):
    """Trying again would get the same answer."""


def post(url: SecretStr, payload: dict[str, Any], what: str = "digest") -> None:
    # The work table does the retrying, so that a wait outlives this process.
    client = WebhookClient(url.get_secret_value(), TIMEOUT_SECONDS, logger=_SILENT, retry_handlers=[])
    try:
        reply = client.send_dict(payload)
    except (OSError, HTTPException, UnicodeError) as error:
        cause = getattr(error, "reason", error)
        raise SlackUnavailable(what, getattr(cause, "strerror", None) or type(cause).__name__) from None
    status, body = reply.status_code, (reply.body or "").strip()
    # A redirect, which is how Slack answers a mistyped address, ends in a web page with status 200.
    if 200 <= status < 300 and not body.startswith("<"):
        return
    # Slack's errors are single words. Anything else comes from a proxy, whose page may quote the address.
    answer = f"HTTP {status} {body}" if re.fullmatch(r"[a-z_]{1,60}", body) else f"HTTP {status}"
    if status in (408, 429) or status >= 500:
        wait = seconds_to_wait(reply.headers.get("Retry-After"))
        raise SlackUnavailable(what, answer, min(wait or 0, _LONGEST_WAIT))
    again = ", then run `tracejury report --send` for that day" if what == "digest" else ""
    raise SlackRefused(
        f"Slack refused the {what} ({answer if status >= 300 else 'a web page answered'}): "
        f"check TRACEJURY_SLACK_WEBHOOK_URL and its channel{again}."
    )
