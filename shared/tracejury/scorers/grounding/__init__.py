"""Is each figure in the answer supported by what the agent was told?"""

from tracejury.scorers.grounding.scorer import NumericGrounding

__all__ = ["NumericGrounding"]
