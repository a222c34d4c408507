"""The feedback service."""

from pydantic import BaseModel, Field, SecretStr


class FeedbackSettings(BaseModel):
    feedback_token: SecretStr | None = None
    feedback_wait_days: int = Field(7, ge=1, le=90)
    feedback_scan_minutes: float = Field(15, gt=0, le=1440)
