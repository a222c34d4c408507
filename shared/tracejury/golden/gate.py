"""What `--fail-under` and `--fail-on-regression` demand of a golden run, or of checked transcripts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tracejury.errors import BadInput
from tracejury.golden.report import Report
from tracejury.golden.targets import SUCCESS
from tracejury.numerals import percent
from tracejury.settings.spelling import nearest
from tracejury.tally import Tally
from tracejury.verdict import Kind, Status, Verdict

# Why each part of a gate does not pass: SUCCESS, and each scorer that has a floor. An empty list passes.
Objections = dict[str, list[str]]


@dataclass(frozen=True)
class Gate:
    floors: Mapping[str, float] = field(default_factory=dict)  # the lowest rate of SUCCESS, or of a scorer
    on_regression: bool = False

    def __bool__(self) -> bool:
        return bool(self.floors or self.on_regression)

    @property
    def scorers(self) -> list[str]:
        return [name for name in self.floors if name != SUCCESS]

    def require_rates(self, running: Mapping[str, Kind], has_judge: bool) -> None:
        """Refuses a floor that could never be met, before anything is asked or paid for."""
        for name in self.scorers:
            named = f"--fail-under names {name!r}"
            if name not in running:
                hint = nearest(name, running) or " Check scorers_on and scorers_off."
                raise BadInput(f"{named}, which is not among the scorers that run here.{hint}")
            if running[name] == Kind.MEASUREMENT:
                raise BadInput(f"{named}, which measures but never passes or fails: name another scorer.")
            if running[name] == Kind.JUDGE and not has_judge:
                raise BadInput(f"{named}, which needs a judge: set TRACEJURY_JUDGE_MODEL to a litellm model.")

    def of_run(self, report: Report, tallies: Iterable[Tally], unscored: int = 0) -> Objections:
        """`unscored` counts the run's traces that still lack verdicts."""
        if not self:
            return {}
        found = self._under(SUCCESS, "pass@1", report.pass_at_k[1])
        if self.on_regression and (failing := report.changes.newly_failing):
            found.append(f"newly failing: {', '.join(failing)}")
        if report.is_unanswered:
            found.append("the agent failed in every attempt")
        if undecided := report.count(None):
            found.append(f"undecided attempts: {undecided}")
        return {SUCCESS: found, **self._of_scorers(tallies, unscored)}

    def of_turns(self, turns: Tally, tallies: Iterable[Tally]) -> Objections:
        """`turns` counts each by `status_of_turn`."""
        found = self._of_scorers(tallies, 0)
        if SUCCESS in self.floors:
            found[SUCCESS] = self._of_tally(turns, "the share of turns that fail no scorer", 0)
        return found

    def _of_scorers(self, tallies: Iterable[Tally], unscored: int) -> Objections:
        known = {each.scorer: each for each in tallies}
        return {
            name: self._of_tally(known.get(name, Tally(name, Kind.CODE)), name, unscored)
            for name in self.scorers
        }

    def _of_tally(self, tally: Tally, title: str, unscored: int) -> list[str]:
        found = self._under(tally.scorer, title, tally.rate)
        if lacking := max(tally.errored + tally.absent, unscored):
            found.append(f"{title} is not known for every answer: {lacking} lack a verdict")
        elif tally.rate is None:
            found.append(f"{title} has no rate: no answer passed or failed")
        return found

    def _under(self, name: str, title: str, rate: float | None) -> list[str]:
        floor = self.floors.get(name, 0)
        if rate is None or rate >= floor:
            return []
        return [f"{title} is {percent(rate)}, under {percent(floor)}"]


def status_of_turn(verdicts: Iterable[Verdict]) -> Status:
    """One failure decides. A turn that no scorer passed has not been shown to be good."""
    said = {each.status for each in verdicts}
    in_order = (Status.FAILED, Status.ERRORED, Status.PASSED)
    return next((each for each in in_order if each in said), Status.NOT_ASSESSABLE)


def reasons(objections: Objections) -> list[str]:
    return [reason for each in objections.values() for reason in each]
