"""The scorers that report a figure of the turn, so that it reaches MLflow or grades a golden case."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tracejury.catalog import Catalog
from tracejury.scorers.base import ANY_LANGUAGE, Scorer
from tracejury.scorers.golden.base import shows_its_work
from tracejury.scorers.metrics.figures import TurnFigures
from tracejury.settings import Settings
from tracejury.turn import Turn
from tracejury.verdict import Kind, Status, Verdict

_Figure = Callable[[TurnFigures], float | None]


@dataclass(frozen=True)
class FigureScorer(Scorer):
    name: str  # type: ignore[misc]
    kind: Kind  # type: ignore[misc]
    settings: Settings
    read: Callable[[TurnFigures], Verdict]
    depends_on: dict[str, Any]  # the settings that the figure changes with
    revision: int = field(default=1, kw_only=True)  # type: ignore[misc]

    def score(self, turn: Turn) -> Verdict:
        return self.read(TurnFigures(turn, self.settings))

    def identity(self) -> object:
        return self.depends_on


def measurements(settings: Settings) -> tuple[Scorer, ...]:
    """Those of every trace."""
    number = partial(_measurement, settings)
    return (
        # No answer takes no time: a span that starts and ends at once was not timed.
        number("latency_ms", lambda of: max(of.turn.latency_ms or 0, 0) or None),
        number("total_tokens", lambda of: of.total_tokens),
        number("cost_usd", lambda of: of.turn.usage.cost_usd),
        number("tool_calls", lambda of: len(of.turn.tool_uses) if shows_its_work(of.turn) else None),
        number("llm_calls", lambda of: of.llm_calls),
    )


def metric_scorers(settings: Settings) -> tuple[Scorer, ...]:
    """The optional ones."""
    number, patterns = partial(_measurement, settings), settings.tool_error_patterns
    searching = {"retrieval": {"tools": settings.retrieval_tools, "error_patterns": patterns}, **ANY_LANGUAGE}
    replies = {"patterns": patterns, **ANY_LANGUAGE}
    return (
        FigureScorer("grounded", Kind.CODE, settings, _grounded, searching, revision=2),
        FigureScorer("hallucination_risk", Kind.CODE, settings, _free_of_risk, searching, revision=2),
        number("recency", lambda of: of.recency),
        number("turns", lambda of: of.llm_calls),
        number("loop_rate", lambda of: of.looped, message_limit=settings.message_limit),
        number("tool_error_rate", lambda of: of.tool_error_rate, revision=2, replies=replies),
        number("agent_count", lambda of: of.agent_count),
        number("parallel_worker_count", lambda of: of.parallel_worker_count),
        number("role_adherence", lambda of: of.role_adherence.share, agent_tools=settings.agent_tools),
        number("information_fidelity", lambda of: of.information_fidelity.share, revision=2),
    )


def _measurement(
    settings: Settings, name: str, figure: _Figure, revision: int = 1, **depends_on: object
) -> Scorer:
    def read(figures: TurnFigures) -> Verdict:
        value = figure(figures)
        return Verdict(value=float(value) if isinstance(value, bool) else value)

    return FigureScorer(name, Kind.MEASUREMENT, settings, read, depends_on, revision=revision)


def _grounded(figures: TurnFigures) -> Verdict:
    return _verdict(figures, figures.grounded, "found", "unfound")


def _free_of_risk(figures: TurnFigures) -> Verdict:
    """Like pii_leak, it passes when there is none."""
    passes = None if figures.hallucination_risk is None else not figures.hallucination_risk
    return _verdict(figures, passes, "backed" if figures.recency else "timeless", "risk")


def _verdict(figures: TurnFigures, passes: bool | None, yes: str, no: str) -> Verdict:
    status = Status.NOT_ASSESSABLE if passes is None else Status.PASSED if passes else Status.FAILED
    reason = "unseen" if passes is None else yes if passes else no
    return Verdict(status, reason=Catalog(__file__, figures.settings.language)(f"retrieval.{reason}"))
