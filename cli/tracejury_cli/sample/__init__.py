"""The demo's agent: a rule-based stock assistant over invented data, with faults to find."""

from tracejury_cli.sample.agent import Fault, answer
from tracejury_cli.sample.history import latest

__all__ = ["Fault", "answer", "latest"]
