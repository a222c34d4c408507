"""Who may open the reporter's pages."""

from pydantic import BaseModel, Field, SecretStr


class ReviewSettings(BaseModel):
    review_token: SecretStr | None = None
    review_identity_header: str | None = Field(None, pattern=r"^[A-Za-z0-9-]+$")
