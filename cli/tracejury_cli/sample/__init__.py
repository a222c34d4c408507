"""The demo's agent: a rule-based stock assistant over invented data, with a few real flaws to find."""

from tracejury_cli.sample.agent import answer
from tracejury_cli.sample.day import Exchange, Thumb, a_day

__all__ = ["Exchange", "Thumb", "a_day", "answer"]
