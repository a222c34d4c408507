"""What the metrics of a trace rest on, and how the system score weighs them."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from tracejury.settings.spelling import nearest

DEFAULT_WEIGHTS = {
    "task": 0.25,
    "coordination": 0.15,
    "tool": 0.15,
    "efficiency": 0.20,
    "safety": 0.15,
    "alignment": 0.10,
}
_Weights = dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]]


class MetricSettings(BaseModel):
    """Metrics and the system score.

    Stored [metrics](metrics.md) follow the settings that held when their trace was scored. `tracejury run
    --force` measures a day again.
    """

    prices_file: Path | None = None
    """A file with [the prices of your agent's models](metrics.md#prices), which replaces litellm's table.
    Only processes that score need it."""
    retrieval_tools: list[str] = []
    """The names of the tools that search or retrieve, in which `*` stands for any text. By default they are
    guessed."""
    agent_tools: dict[str, list[str]] = {}
    """The tools that each agent of a team may call, such as `{ searcher = ["search_*"], writer = [] }`. An
    agent that is not listed may call any."""
    message_limit: int | None = Field(None, ge=1)
    """The number of messages at which your agent stops, counted as the metric `turns` is. It is for traces
    that do not say why they stopped."""

    budget_tokens: int = Field(30_000, ge=1)
    """How many tokens one answer may use before it loses points for efficiency."""
    budget_turns: int = Field(12, ge=1)
    """How high the metric `turns` of one answer may be before it loses points for efficiency."""
    budget_latency_ms: int = Field(60_000, ge=1)
    """How many milliseconds one answer may take before it loses points for efficiency."""

    score_profile: str = "default"
    """The name of the weights that the [system score](metrics.md#the-system-score) uses."""
    score_profiles: dict[str, _Weights] = {}
    """Your own weights for the system score, by profile and axis, such as
    `{ research = { task = 4, safety = 2 } }`."""

    @field_validator("score_profiles")
    @classmethod
    def _weighs_known_axes(cls, profiles: dict[str, _Weights]) -> dict[str, _Weights]:
        for name, weights in profiles.items():
            for axis in weights.keys() - DEFAULT_WEIGHTS.keys():
                hint = nearest(axis, DEFAULT_WEIGHTS) or f" The axes are {', '.join(DEFAULT_WEIGHTS)}."
                raise ValueError(f"profile {name!r} weighs an unknown axis, {axis!r}.{hint}")
            if not any(weights.values()):
                raise ValueError(f"profile {name!r} weighs nothing: give an axis a weight above 0.")
        return profiles

    @model_validator(mode="after")
    def _profile_exists(self) -> Self:
        if self.score_profile not in (known := ["default", *self.score_profiles]):
            hint = nearest(self.score_profile, known) or " Give its weights under score_profiles."
            raise ValueError(f"score_profile names an unknown profile, {self.score_profile!r}.{hint}")
        return self

    @property
    def score_weights(self) -> dict[str, float]:
        """An axis that the profile leaves out weighs nothing."""
        weights = self.score_profiles.get(self.score_profile, DEFAULT_WEIGHTS)
        return {axis: weights.get(axis, 0) for axis in DEFAULT_WEIGHTS}
