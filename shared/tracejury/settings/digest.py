"""When the digest is due, where it goes, who owns each kind of complaint, and what a rating means."""

import re
from datetime import time
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    StringConstraints,
    field_validator,
    model_validator,
)

Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
_SLACK_ID = re.compile(r"<?(?:@|!subteam\^)?([UWS][A-Z0-9]{2,20})(?:\|[^>]*)?>?")


class CategoryChange(BaseModel):
    """Changes a built-in category, or adds one. Keywords are added; the other fields replace."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    label: Word | None = None
    keywords: list[Word] = []
    scorers: list[Word] | None = None
    owners: list[Word] | None = Field(None, min_length=1)


class Ratings(BaseModel):
    """Which numbers under `user_feedback` count as thumbs. Those between the two count as neither."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    like_from: float
    dislike_up_to: float

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if self.dislike_up_to >= self.like_from:
            raise ValueError("like_from must be above dislike_up_to, as in 4 and 2 for five stars.")
        return self


class DigestSettings(BaseModel):
    """The digest and Slack.

    These say when the [digest](digest.md) is due, where it goes and whom it names.
    """

    slack_webhook_url: SecretStr | None = None
    """The address of a Slack incoming webhook, to which digests and [alerts](live.md#alerts) are posted."""
    slack_mentions: dict[Word, str] = {}
    """The Slack id of a member or a user group to mention for each owner, such as
    `{ quant = "U012AB3CD" }`."""
    reporter_url: str | None = None
    """The address at which people reach the reporter's pages. Without it, links in Slack lead to MLflow."""
    digest_deadline: time = time(9)
    """The time of day, in `timezone`, at which a partial digest is sent if yesterday is not yet fully
    scored."""
    digest_categories: dict[Word, CategoryChange] = {}
    """Your changes to the [categories of complaints and their owners](digest.md#categories-and-owners)."""
    feedback_ratings: Ratings | None = None
    """Which [ratings](feedback.md#ratings) count as thumbs, such as `{ like_from = 4, dislike_up_to = 2 }`
    for five stars."""

    @field_validator("slack_webhook_url")
    @classmethod
    def _webhook(cls, url: SecretStr | None) -> SecretStr | None:
        text = url.get_secret_value().strip() if url else ""
        return SecretStr(_web_address(text)) if text else None

    @field_validator("reporter_url")
    @classmethod
    def _reporter(cls, url: str | None) -> str | None:
        return _web_address(url.strip().rstrip("/")) if url else None

    @field_validator("digest_deadline", mode="before")
    @classmethod
    def _clock_time(cls, value: object) -> object:
        if isinstance(value, time):
            return value
        # Left to pydantic, 9 would be nine seconds past midnight.
        if match := re.fullmatch(r"([01]?\d|2[0-3])(?::([0-5]\d))?(?::([0-5]\d))?", str(value).strip()):
            return time(int(match[1]), int(match[2] or 0), int(match[3] or 0))
        raise ValueError(f"{value!r} is not a time of day: write it as 09:00.")

    @field_validator("slack_mentions")
    @classmethod
    def _mentions(cls, given: dict[str, str]) -> dict[str, str]:
        mentions = {}
        for owner, text in given.items():
            if not (match := _SLACK_ID.fullmatch(text.strip())):
                raise ValueError(
                    f"Slack cannot mention {text!r}: give a member's id (U…) or a user group's id (S…)."
                )
            mentions[owner] = f"<!subteam^{match[1]}>" if match[1].startswith("S") else f"<@{match[1]}>"
        return mentions


def _web_address(url: str) -> str:
    """The message never repeats the address, which may be a secret."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[!-~]+", url):
        raise ValueError("it must be an address that begins with http:// or https:// and has no spaces.")
    return url
