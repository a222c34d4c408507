"""Scorers that compare a turn with what its golden case expects. They never see production traffic."""

from tracejury.scorers.golden import answers, citations, judged, tools
from tracejury.scorers.golden.base import GoldenScorer

GOLDEN_SCORERS: tuple[type[GoldenScorer], ...] = (
    answers.ExactMatch,
    answers.FormatValid,
    citations.CiteF1,
    citations.CitationCount,
    citations.CitationsResolve,
    tools.ExpectedToolsCalled,
    judged.Correctness,
    judged.ExpectationsGuidelines,
)
