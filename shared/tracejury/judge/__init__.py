"""Asking a model for a verdict: once, within the fleet's limits, and with no guess when it fails."""

from tracejury.judge.asking import Judge
from tracejury.judge.faults import JudgeUnavailable

__all__ = ["Judge", "JudgeUnavailable"]
