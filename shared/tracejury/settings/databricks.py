"""What a Databricks workspace needs besides MLFLOW_TRACKING_URI."""

import re

from pydantic import BaseModel, field_validator


class DatabricksSettings(BaseModel):
    warehouse: str | None = None
    judge_credential: str | None = None

    @field_validator("warehouse")
    @classmethod
    def _warehouse_id(cls, given: str | None) -> str | None:
        """The workspace shows it as the end of an HTTP path, which is what people copy."""
        warehouse = (given or "").strip().removeprefix("/sql/1.0/warehouses/")
        if not re.fullmatch(r"[A-Za-z0-9]*", warehouse):  # it becomes part of a URL
            raise ValueError("give the SQL warehouse's id, such as 1a2b3c4d5e6f7a8b, and not its name.")
        return warehouse or None
