"""How golden runs reach the agent."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, SecretStr

from tracejury.settings.spelling import ANY_CASE


class AgentSettings(BaseModel):
    """Golden runs.

    These say how a [golden run](golden-runs.md) reaches your agent.
    """

    agent_url: SecretStr | None = None
    """The address of the agent. Give either this or `agent_callable`. It counts as a secret because it may
    hold a password or a key."""
    agent_callable: str | None = None
    """A Python function to call in place of an address, such as `agent.py:answer`."""
    agent_api: Annotated[Literal["chat", "responses", "json"] | None, ANY_CASE] = None
    """The kind of request that `agent_url` takes. By default it is `chat`, or `json` if `agent_request` holds
    the question."""
    agent_model: str | None = None
    """The `model` field of each request. For `chat` it is `agent` by default."""
    agent_request: dict[str, Any] | None = None
    """A template for the body of each request, such as `{"q": "{{question}}"}`."""
    agent_answer_path: str | None = None
    """Where the reply holds the answer, such as `data.items[0].text`. In a [streamed
    reply](golden-runs.md#streamed-replies), it is the path within each event. By default the answer is the
    last assistant message."""
    agent_trace_id_path: str | None = None
    """Where the reply names its MLflow trace, if that is not one of the usual places."""

    agent_token: SecretStr | None = None
    """A bearer token that is sent with each request."""
    agent_token_url: str | None = None
    """The address that issues OAuth tokens for client credentials. A token is renewed before it expires, and
    once after a 401."""
    agent_client_id: str | None = None
    """The OAuth client's id."""
    agent_client_secret: SecretStr | None = None
    """The OAuth client's secret."""
    agent_scope: str | None = None
    """The OAuth scope to ask for."""

    agent_parallel: int = Field(4, ge=1, le=128)
    """How many cases are put to the agent at once."""
    agent_timeout: float = Field(120, gt=0, le=7200)
    """How many seconds to wait for each answer."""
    agent_trace_wait: float = Field(8, ge=0, le=600)
    """How many seconds to wait for the agent's own trace to reach MLflow, whose clients send traces every
    five seconds. The wait is five times as long if the reply named its trace or the agent traced other calls.
    Waits overlap, so a run is longer by one of them. Give 0 for an agent that does not trace."""
