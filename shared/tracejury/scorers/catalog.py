"""The built-in scorers, set up by an experiment's settings."""

from collections.abc import Sequence

from tracejury.scorers.alignment import Alignment
from tracejury.scorers.arguments import ArgumentsGrounded
from tracejury.scorers.base import Scorer
from tracejury.scorers.compliance import Compliance
from tracejury.scorers.conversations.judges import ContextRetention, ConversationCompleteness, UserFrustration
from tracejury.scorers.efficiency import ToolCallEfficiency
from tracejury.scorers.faithfulness import Faithfulness
from tracejury.scorers.golden import GOLDEN_SCORERS
from tracejury.scorers.grounding import NumericGrounding
from tracejury.scorers.metric_scorers import measurements, metric_scorers
from tracejury.scorers.pii_leak import PiiLeak
from tracejury.scorers.relevance import RelevanceToQuery
from tracejury.scorers.research import CRITERIA, OVERALL, ResearchRubric
from tracejury.scorers.tool_response import ToolResponseOk
from tracejury.settings import Settings


def default_scorers(settings: Settings, rules: Sequence[str] | None = None) -> tuple[Scorer, ...]:
    """Those that run unless `scorers_off` names them."""
    language = settings.language
    return (
        ToolResponseOk(patterns=tuple(settings.tool_error_patterns), language=language),
        NumericGrounding(language=language, has_judge=bool(settings.judge_model)),
        ArgumentsGrounded(language=language),
        RelevanceToQuery(),
        ToolCallEfficiency(language=language),
        Compliance(tuple(rules)) if rules else Compliance(),
        PiiLeak(language=language),
        *measurements(settings),
        *(scorer(language) for scorer in GOLDEN_SCORERS),
        ContextRetention(language=language),
        ConversationCompleteness(language=language),
    )


def optional_scorers(settings: Settings) -> tuple[Scorer, ...]:
    """Those that run when `scorers_on` or a golden case names them."""
    research = (ResearchRubric(name, settings.language) for name in (*CRITERIA, OVERALL))
    judges = (Alignment(), Faithfulness(settings.language), UserFrustration(language=settings.language))
    return (*metric_scorers(settings), *research, *judges)
