"""Asks a model for a verdict: once, within its limits, and with no guess when it fails."""

from tracejury.judge.asking import Judge
from tracejury.judge.faults import JudgeUnavailable

__all__ = ["Judge", "JudgeUnavailable"]
