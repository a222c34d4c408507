"""What a golden run is asked to do, and the checks that come before the agent is called."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from tracejury.db.queries.attempts import NIGHTLY
from tracejury.db.queries.runs import recorded_kind
from tracejury.db.queries.variants import Declaration
from tracejury.errors import BadInput
from tracejury.golden.cases import GoldenVersion, Scenario, graders_of
from tracejury.golden.targets import target_named
from tracejury.golden.variants import checked_label, masked_hypothesis, read_variant
from tracejury.masking import Masker
from tracejury.scorers.selection import Selection, select_scorers
from tracejury.settings import Settings
from tracejury.settings.spelling import nearest
from tracejury.verdict import Kind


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
    fail_under: float | None = None
    fail_on_regression: bool = False
    declared: Declaration = field(default_factory=Declaration)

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
    masker = Masker(settings.secret("mask_key"))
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
    """The plan as it is stored. Refuses one whose cases cannot be graded, or whose target is not measured."""
    selection, in_use = select_scorers(settings, plan.version.rules), set[str]()
    for case in (case for scenario in plan.scenarios for case in scenario.turns):
        for grader in graders_of(case):
            in_use |= _scorers_with(selection, grader, case.id)
    target = target_named(plan.declared.target, {name: selection.scorers[name].kind for name in in_use})
    declared = replace(plan.declared, target=target.name)
    return replace(plan, declared=declared, run_kind=recorded_kind(plan.run_kind, plan.trigger))


def _scorers_with(selection: Selection, grader: str, case_id: str) -> set[str]:
    """The scorers that run on a case of this grader, which must be able to pass or fail it."""
    versions = selection.versions("", golden=True, grader=grader)
    graded = f"Case {case_id!r} is graded by {grader}"
    if grader not in versions:
        hint = nearest(grader, selection.scorers) or " Check scorers_off and own_scorers."
        raise BadInput(f"{graded}, and no such scorer is switched on.{hint}")
    if selection.scorers[grader].kind == Kind.MEASUREMENT:
        raise BadInput(f"{graded}, which measures but never passes or fails: name another grader.")
    if versions[grader] is None:
        raise BadInput(f"{graded}, which needs a judge: set TRACEJURY_JUDGE_MODEL to a litellm model.")
    return {name for name, version in versions.items() if version}
