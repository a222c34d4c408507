"""Scorers that compare a turn with what its golden case expects. They never see production traffic."""

from tracejury.scorers.golden.answers import ExactMatch, FormatValid
from tracejury.scorers.golden.base import GoldenScorer
from tracejury.scorers.golden.citations import CitationCount, CitationsResolve, CiteF1
from tracejury.scorers.golden.judged import (
    ContextRetention,
    ConversationCompleteness,
    Correctness,
    ExpectationsGuidelines,
)
from tracejury.scorers.golden.tools import ExpectedToolsCalled

GOLDEN_SCORERS: tuple[type[GoldenScorer], ...] = (
    ExactMatch,
    FormatValid,
    CiteF1,
    CitationCount,
    CitationsResolve,
    ExpectedToolsCalled,
    Correctness,
    ExpectationsGuidelines,
    ContextRetention,
    ConversationCompleteness,
)
