"""What is scored, how much at once, and how long its text is kept."""

from typing import Annotated, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, Field, field_validator

from tracejury.settings.spelling import ANY_CASE, nearest

SHORTEST_RETENTION = 30  # a digest compares the reasons of three weeks of dislikes


class CoreSettings(BaseModel):
    """Scoring a day.

    These say what is [scored](scoring.md), and how much at once.
    """

    experiment: str | None = None
    """The MLflow experiment that holds your agent's traces, by name or id."""
    timezone: str = "Asia/Seoul"
    """The time zone in which a day begins and ends, such as `America/New_York`."""
    language: Annotated[Literal["en", "ko"], ANY_CASE] = "en"
    """The language of digests and of the reasons that scorers give."""
    sweep_days: int = Field(3, ge=0, le=31)
    """How many earlier days a scheduled fetch searches for late or unfinished traces."""
    fetch_parallel: int = Field(8, ge=1, le=128)
    """How many traces one process downloads from MLflow at once."""
    judge_parallel: int = Field(3, ge=1, le=512)
    """How many traces one process has the judge work on at once. If only `judge_max_in_flight` is set, a
    scorer takes that many, from 3 to 64, so that it can reach the limit."""
    max_trace_mb: int = Field(100, ge=1)
    """A trace of more megabytes than this is refused. That happens before the download if the trace declares
    its size, and otherwise after it."""
    retention_days: int = Field(90, ge=0, le=36_500)
    """How many days the text from traces and users [is kept](stored-data.md#retention). Give 30 or more, or 0
    to keep it for good."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            hint = nearest(name, available_timezones()) or " Use a name such as Asia/Seoul."
            raise ValueError(f"{name!r} is not a time zone.{hint}") from None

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
