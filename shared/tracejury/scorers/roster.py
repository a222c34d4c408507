"""Which scorers sit on the panel, and which traces each one sees."""

import hashlib
from collections.abc import Collection, Iterable

from tracejury.errors import BadInput
from tracejury.scorers.alignment import Alignment
from tracejury.scorers.base import Scorer
from tracejury.scorers.compliance import Compliance
from tracejury.scorers.efficiency import ToolCallEfficiency
from tracejury.scorers.golden import GOLDEN_SCORERS
from tracejury.scorers.grounding import NumericGrounding
from tracejury.scorers.measurements import MEASUREMENTS
from tracejury.scorers.metric_scorers import metric_scorers
from tracejury.scorers.own.loading import installed, own_scorers
from tracejury.scorers.pii_leak import PiiLeak
from tracejury.scorers.relevance import RelevanceToQuery
from tracejury.scorers.research import RESEARCH_SCORERS
from tracejury.scorers.rules import read_rules
from tracejury.scorers.tool_response import ToolResponseOk
from tracejury.settings import Settings
from tracejury.settings.spelling import nearest


def roster(settings: Settings, rules: list[str] | None) -> dict[str, Scorer]:
    """The scorers that are not switched off, by name. Of these, `on_call` tells which wait to be named."""
    if not rules and settings.rules_file:
        rules = read_rules(settings.rules_file)
    language = settings.language
    built_in = (
        ToolResponseOk(patterns=tuple(settings.tool_error_patterns), language=language),
        NumericGrounding(language=language),
        RelevanceToQuery(),
        ToolCallEfficiency(language=language),
        Compliance(tuple(rules)) if rules else Compliance(),
        PiiLeak(language=language),
        *MEASUREMENTS,
        *(scorer(language) for scorer in GOLDEN_SCORERS),
    )
    off, plugins = settings.scorers_off, installed()
    seated = [scorer for scorer in built_in if scorer.name not in off]
    own = own_scorers(settings, plugins, taken=[scorer.name for scorer in built_in])
    # An optional scorer gives way to a user's own of the same name.
    spare = [each for each in optional(settings) if each.name not in {scorer.name for scorer in own}]
    known = [*dict.fromkeys(name for each in (*built_in, *spare, *own) for name in names_of(each)), *plugins]
    require_known(settings.scorers_on, known, "scorers_on")
    require_known(off, known, "scorers_off")
    require_known(settings.sample_rates, known, "sample_rates")
    return {each.name: each for each in (*seated, *spare, *own) if set(off).isdisjoint(names_of(each))}


def optional(settings: Settings) -> tuple[Scorer, ...]:
    research = (scorer(settings.language) for scorer in RESEARCH_SCORERS)
    return (*metric_scorers(settings), *research, Alignment())


def on_call(settings: Settings, scorers: Iterable[Scorer]) -> set[str]:
    """Optional scorers that are not switched on. They sit only on a golden case that they grade."""
    spare, on = optional(settings), set(settings.scorers_on)
    return {each.name for each in scorers if each in spare and on.isdisjoint(names_of(each))}


def names_of(scorer: Scorer) -> list[str]:
    """What a setting may call it."""
    return [scorer.name, *([scorer.joint] if scorer.joint else [])]


def require_known(names: Iterable[str], known: Collection[str], where: str) -> None:
    for name in names:
        if name not in known:
            hint = nearest(name, known) or f" The scorers are {', '.join(known)}."
            raise BadInput(f"{where} names an unknown scorer, {name!r}.{hint}")


def is_sampled(trace_id: str, rate: float) -> bool:
    """By the id alone: a higher rate only adds traces, and sampled scorers see the same ones."""
    return int.from_bytes(hashlib.sha256(trace_id.encode()).digest()[:6]) < rate * 2**48
