"""Where backups go, and how long text is kept."""

from pathlib import Path

from pydantic import BaseModel, Field, field_validator

SHORTEST_RETENTION = 30  # a digest compares the reasons of three weeks of dislikes


class StorageSettings(BaseModel):
    backup_dir: Path | None = None  # None: `backups` in the home
    retention_days: int = Field(90, ge=0, le=36_500)  # 0: text never expires

    @field_validator("retention_days")
    @classmethod
    def _long_enough(cls, days: int) -> int:
        if 0 < days < SHORTEST_RETENTION:
            raise ValueError(
                f"a digest looks back three weeks, so give {SHORTEST_RETENTION} days or more, "
                "or 0 to keep text for good."
            )
        return days
