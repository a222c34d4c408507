"""Comparing two runs case by case. It only reads: the ledger is appended to separately."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import sqlalchemy as sa

from tracejury.db.queries.attempts import Attempt, by_case
from tracejury.errors import BadInput
from tracejury.golden.report import rule_change
from tracejury.golden.targets import BUILT_IN, SUCCESS, VETOES, Target, target_named
from tracejury.settings import Settings
from tracejury.verdict import Kind
from tracejury_reporter.experiments.choosing import changed_scorers, choose_pair, finished_runs
from tracejury_reporter.experiments.decision import (
    Decision,
    Figure,
    balance,
    decide,
    figure_of,
    pairs_of,
    without_regressions,
)
from tracejury_reporter.experiments.invariants import in_words
from tracejury_reporter.experiments.measures import Measures, measures_of, scorers_of
from tracejury_reporter.experiments.shared import ByCase, common, unlike_cases
from tracejury_reporter.experiments.sides import Difference, Side, differences
from tracejury_reporter.experiments.system_score import safety_scorers
from tracejury_reporter.experiments.trajectories import Parting, parting
from tracejury_reporter.statistics.power import Pair


@dataclass(frozen=True)
class CaseChange:
    case_id: str
    a: tuple[int, int]  # successes, and decided attempts
    b: tuple[int, int]
    is_fixed: bool  # else regressed
    attempts: tuple[list[Attempt], list[Attempt]]

    def trajectories(self, connection: sa.Connection) -> Parting:
        """Read on demand, because most cases are never opened."""
        return parting(connection, *self.attempts, self.is_fixed)


@dataclass(frozen=True)
class Comparison:
    a: Side
    b: Side  # the candidate
    target: Target
    margin: float
    no_regressions: bool
    change: list[Difference] | None
    figures: dict[str, Figure]
    decision: Decision
    differing: list[CaseChange]  # regressed first, the largest change first
    newly_vetoed: list[str]
    left_out: dict[str, list[str]]  # cases only in A, only in B, undecided on a side, edited or rescored
    changed_scorers: list[str]  # left out of the figures
    doubts: list[str]
    notes: list[str]

    def summary(self) -> dict[str, Any]:
        """All but the trajectories, whose text may expire. The ledger keeps this."""
        aim, decision = self.figures[self.target.measure], self.decision
        fixed = [each.case_id for each in self.differing if each.is_fixed]
        regressed = [each.case_id for each in self.differing if not each.is_fixed]
        return {
            "a": self.a.as_json(),
            "b": self.b.as_json(),
            "target": self.target.name,
            "margin": self.margin if self.target.is_cost else None,
            "no_regressions": self.no_regressions,
            "cases": self.figures[SUCCESS].cases,
            "only_a": len(regressed),
            "only_b": len(fixed),
            "delta": aim.delta,
            "interval": aim.interval,
            "p_value": aim.p_value,
            "decision": decision.word,
            "reasons": decision.reasons,
            "to_settle": decision.to_settle and asdict(decision.to_settle),
            "balance": balance(self.figures, self.target, self.margin),
            "doubts": self.doubts,
            "notes": self.notes,
            "change": None if self.change is None else [asdict(each) for each in self.change],
            "figures": {name: asdict(each) for name, each in self.figures.items()},
            "other_regressions": [
                name for name, each in self.figures.items() if each.improved < 0 and each is not aim
            ],
            "fixed": fixed,
            "regressed": regressed,
            "broken_cases": [asdict(each) for each in decision.broken_cases],
            "newly_vetoed": self.newly_vetoed,
            "left_out": self.left_out,
            "changed_scorers": self.changed_scorers,
        }


def compare(
    connection: sa.Connection,
    settings: Settings,
    a: str,
    b: str,
    set_name: str | None = None,
    target: str | None = None,
    margin: float | None = None,
    shared: bool = False,
    no_regressions: bool = False,
) -> Comparison:
    """`a` and `b` are labels or run ids. The target and the margin default to what B declared.

    With `shared`, runs of different golden or scorer versions are compared in what they have in common.
    """
    pair = choose_pair(connection, a, b, set_name, shared)
    changed = changed_scorers(*pair)
    old, new = (Side.load(connection, run, settings, changed) for run in pair)
    in_a, in_b = by_case(old.attempts), by_case(new.attempts)
    unlike = unlike_cases(in_a, in_b, changed) if shared else {}
    of_old, of_new = scorers_of(connection, old.run), scorers_of(connection, new.run)
    before = common(measures_of(connection, old, of_old), unlike, changed)
    after = common(measures_of(connection, new, of_new), unlike, changed)
    scorers = of_old | of_new
    aim = target_named(target or new.declared.target, scorers)
    if aim.measure in changed and not target:
        aim = BUILT_IN[SUCCESS]
    margin = new.declared.margin if margin is None else margin
    figures = _figures(before, after, scorers, aim)
    if SUCCESS not in figures:
        cause = "those that both ran were edited, or failed by a scorer that changed"
        advice = cause if any(unlike.values()) else "check that their case ids match"
        raise BadInput(f"{a!r} and {b!r} have no decided case in common: {advice}.")
    if aim.measure not in figures:
        raise BadInput(f"No case has {aim.measure} in both runs: record it, or name another --target.")
    paired, vetoes = pairs_of(before, after, SUCCESS), pairs_of(before, after, VETOES)
    change, differing = differences(old.declared, new.declared), _differing(paired, in_a, in_b)
    newly_vetoed = [case for case, (was, now) in vetoes.items() if fmean(now) > fmean(was)]
    decision = decide(before, after, figures, aim, margin)
    if no_regressions:
        worse = {*(each.case_id for each in differing if not each.is_fixed), *newly_vetoed}
        decision = without_regressions(
            decision, sorted(worse), sorted(before[SUCCESS].keys() - paired.keys())
        )
    notes = _notes(old, new, change, figures, aim)
    if finished_runs(connection, b, set_name)[0] != new.run:
        notes.append(f"{b} has a later run, which {a} has no match for.")
    return Comparison(
        a=old,
        b=new,
        target=aim,
        margin=margin,
        no_regressions=no_regressions,
        change=change,
        figures=figures,
        decision=decision,
        differing=differing,
        newly_vetoed=newly_vetoed,
        left_out={
            "not_in_b": sorted(in_a.keys() - in_b.keys()),
            "not_in_a": sorted(in_b.keys() - in_a.keys()),
            "undecided": sorted((in_a.keys() & in_b.keys()).difference(paired, *unlike.values())),
            **unlike,
        },
        changed_scorers=changed,
        doubts=_doubts(old, new, aim, margin, bool(unlike.get("rescored"))),
        notes=notes,
    )


def _figures(a: Measures, b: Measures, scorers: Mapping[str, Kind], aim: Target) -> dict[str, Figure]:
    rated = {name: kind != Kind.MEASUREMENT for name, kind in scorers.items() if name not in BUILT_IN}
    own = {name: Target(name, int(is_rate), is_rate) for name, is_rate in rated.items()}
    figures = {name: figure_of(a, b, each) for name, each in (BUILT_IN | own | {aim.measure: aim}).items()}
    return {name: each for name, each in figures.items() if each}


def _differing(pairs: Mapping[str, Pair], old: ByCase, new: ByCase) -> list[CaseChange]:
    steps = {case: fmean(now) - fmean(was) for case, (was, now) in pairs.items()}
    changed = sorted(filter(steps.get, steps), key=lambda case: (steps[case] > 0, -abs(steps[case])))
    found = []
    for case in changed:
        was, now = ((side.count(1), len(side)) for side in pairs[case])
        found.append(CaseChange(case, was, now, steps[case] > 0, (old[case], new[case])))
    return found


def _doubts(a: Side, b: Side, aim: Target, margin: float, rescored: bool) -> list[str]:
    found = [
        f"{name} has {words}" for name, side in (("A", a), ("B", b)) if (words := in_words(side.invariants))
    ]
    if aim.name != b.declared.target:
        found.append(f"the target {aim.name} was chosen after the run, which had {b.declared.target}")
    if aim.is_cost and margin > b.declared.margin:
        found.append(f"the margin was widened after the run, which had {100 * b.declared.margin:g} points")
    if rules := rule_change(a.run, b.run):
        found.append(rules)
    if rescored:
        found.append("cases that a changed scorer failed are left out, and may hide a real difference")
    safety = {*safety_scorers(a.run), *safety_scorers(b.run)}
    if lopsided := [name for name in _on_one_side(a, b) if name in safety]:
        found.append(f"only one run was checked by {', '.join(lopsided)}, so their vetoes are not alike")
    return found


def _notes(
    a: Side, b: Side, change: list[Difference] | None, figures: Mapping[str, Figure], aim: Target
) -> list[str]:
    found = []
    if change and len(change) > 1:
        found.append(f"{len(change)} things differ, so the result cannot be put down to any one of them.")
    if (measured := figures[aim.measure].cases) < (cases := figures[SUCCESS].cases):
        found.append(f"{aim.measure} is known on both sides for only {measured} of {cases} cases.")
    if lopsided := _on_one_side(a, b):
        found.append(f"Not compared, as they scored only one run: {', '.join(lopsided)}.")
    if changed := changed_scorers(a.run, b.run):
        found.append(f"Not compared, as their versions differ: {', '.join(changed)}.")
    if a.metrics and b.metrics and len({*a.metrics.price_dates, *b.metrics.price_dates}) > 1:
        found.append("The runs were priced on different dates, so a change in cost may be one in prices.")
    return found


def _on_one_side(a: Side, b: Side) -> list[str]:
    return sorted((a.run.scorer_versions or {}).keys() ^ (b.run.scorer_versions or {}).keys())
