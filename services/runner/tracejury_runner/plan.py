"""What a golden run is asked to do, and the checks that come before the agent is called."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from tracejury.db.database import masker_for
from tracejury.db.queries.attempts import NIGHTLY
from tracejury.db.queries.runs import recorded_kind
from tracejury.db.queries.variants import Declaration
from tracejury.errors import BadInput
from tracejury.golden.cases import GoldenVersion, Scenario
from tracejury.golden.gate import Gate
from tracejury.golden.targets import target_named
from tracejury.golden.variants import checked_label, masked_hypothesis, read_variant
from tracejury.scorers.selection import select_scorers
from tracejury.settings import Settings
from tracejury_runner.rule import Rule, rule_for


@dataclass(frozen=True)
class Plan:
    """What a command asks for."""

    version: GoldenVersion
    variant: str = "default"
    kind: str = "both"
    repeats: int = 1
    trigger: str = "manual"
    run_kind: str = NIGHTLY  # which only a periodic trigger keeps
    fresh: bool = False
    gate: Gate = field(default_factory=Gate)
    declared: Declaration = field(default_factory=Declaration)
    rule: Rule = field(default_factory=Rule)  # `checked` works it out from the settings

    @cached_property
    def scenarios(self) -> list[Scenario]:
        version, multi = self.version, self.kind == "multi"
        chosen = [each for each in version.scenarios if self.kind == "both" or each.is_multi_turn == multi]
        if not chosen:
            raise BadInput(
                f"Version {version.number} of {version.set_name!r} has no {self.kind}-turn case: "
                "leave --kind out, or import such cases."
            )
        return chosen


def declaration(
    settings: Settings,
    label: str | None,
    spec: Path | None,
    target: str | None,
    margin: float | None,
    hypothesis: str | None,
) -> tuple[str, Declaration]:
    """The variant's label, and what is said of it before its run."""
    masker = masker_for(settings)
    variant = read_variant(spec, masker) if spec else None
    label = label if label is not None else variant.label if variant else "default"
    if label is None:
        raise BadInput(f"{spec} names no variant: give it a label, or pass --variant.")
    return checked_label(label), Declaration(
        target or Declaration.target,
        Declaration.margin if margin is None else margin,
        masked_hypothesis(hypothesis, masker),
        variant.id if variant else None,
        variant.settings if variant else None,
    )


def checked(plan: Plan, settings: Settings) -> Plan:
    """The plan as it is run. Refuses one that cannot be graded or gated, or whose target is not measured."""
    selection = select_scorers(settings, plan.version.rules)
    cases = [case for scenario in plan.scenarios for case in scenario.turns]
    rule, versions = rule_for(cases, selection), dict[str, str | None]()
    for grader in {case.grader for case in cases}:
        versions |= selection.versions("", golden=True, grader=grader)
    kinds = {name: selection.scorers[name].kind for name in versions}
    plan.gate.require_rates(kinds, has_judge=bool(settings.judge_model))
    target = target_named(plan.declared.target, {name: kinds[name] for name in kinds if versions[name]})
    declared = replace(plan.declared, target=target.name)
    return replace(plan, declared=declared, rule=rule, run_kind=recorded_kind(plan.run_kind, plan.trigger))
