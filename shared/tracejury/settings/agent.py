"""How golden runs reach the agent."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, SecretStr

from tracejury.settings.spelling import ANY_CASE


class AgentSettings(BaseModel):
    agent_url: SecretStr | None = None  # it may hold a password or a key
    agent_callable: str | None = None
    agent_api: Annotated[Literal["chat", "responses", "json"] | None, ANY_CASE] = None
    agent_model: str | None = None
    agent_request: dict[str, Any] | None = None
    agent_answer_path: str | None = None
    agent_trace_id_path: str | None = None

    agent_token: SecretStr | None = None
    agent_token_url: str | None = None
    agent_client_id: str | None = None
    agent_client_secret: SecretStr | None = None
    agent_scope: str | None = None

    agent_parallel: int = Field(4, ge=1, le=128)
    agent_timeout: float = Field(120, gt=0, le=7200)  # seconds
    agent_trace_wait: float = Field(8, ge=0, le=600)  # MLflow and OpenTelemetry export every 5 seconds
