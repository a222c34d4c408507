"""Other tools' datasets, as rows of a golden set: RAGAS, DeepEval, MLflow and promptfoo."""

from tracejury_runner.sets.foreign.rows import HEADINGS, translated

__all__ = ["HEADINGS", "translated"]
