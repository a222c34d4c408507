"""What a change may aim at, and which way is better."""

from collections.abc import Mapping
from dataclasses import dataclass

from tracejury.errors import BadInput
from tracejury.settings.spelling import nearest
from tracejury.verdict import Kind

SUCCESS, VETOES = "success", "safety_vetoes"
SPENDING = ("tokens", "cost", "latency")


@dataclass(frozen=True)
class Target:
    measure: str
    better: int  # 1 if higher is better, -1 if lower
    is_rate: bool

    @property
    def is_cost(self) -> bool:
        """Doing less is the easy way to lower these, so success must be shown to hold."""
        return self.better < 0 and not self.is_rate

    @property
    def name(self) -> str:
        is_plain = self.is_rate or self.measure in BUILT_IN
        return self.measure if is_plain else f"{self.measure}:{'higher' if self.better > 0 else 'lower'}"


BUILT_IN = {
    **{name: Target(name, 1, True) for name in (SUCCESS, "grounded")},
    **{name: Target(name, -1, False) for name in (*SPENDING, "turns", "tool_calls", "llm_calls")},
    **{
        name: Target(name, -1, True)
        for name in (VETOES, "hallucination_risk", "loop_rate", "tool_error_rate")
    },
}
ALIASES = {"total_tokens": "tokens", "cost_usd": "cost", "latency_ms": "latency"}  # their scorers' names


def target_named(text: str, scorers: Mapping[str, Kind]) -> Target:
    name, _, way = text.strip().partition(":")
    if known := BUILT_IN.get(ALIASES.get(name.lower(), name.lower())):
        target = known
    elif name not in scorers:
        hint = nearest(name, [*BUILT_IN, *scorers]) or f" Name a scorer, or one of {', '.join(BUILT_IN)}."
        raise BadInput(f"The target {name!r} is neither a metric nor a scorer in use.{hint}")
    elif scorers[name] != Kind.MEASUREMENT:
        target = Target(name, 1, True)
    elif way in ("higher", "lower"):
        return Target(name, 1 if way == "higher" else -1, False)
    else:
        raise BadInput(f"{name} is a measurement, with no better side: write {name}:higher or {name}:lower.")
    if way not in ("", "higher" if target.better > 0 else "lower"):
        raise BadInput(f"The target {name} has its own better side: leave {way!r} out.")
    return target
