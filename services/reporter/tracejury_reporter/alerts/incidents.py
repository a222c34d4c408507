"""Signals, and which of them are one incident."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from tracejury_reporter.alerts.stream import Failure, Kind, Subject

HOLD_SECONDS = 180  # of calm before an incident is over; its problems and dislikes are counted meanwhile
EXAMPLES = 12
_TOGETHER_SECONDS = 300
_OF_A_SCORER = {Kind.PROBLEM, Kind.RATE, Kind.CRASHES, Kind.DISLIKES}
_RANK = list(Kind).index


class Outcome(StrEnum):
    RECOVERED = "recovered"
    LASTING = "lasting"  # not seen to recover within a day, so it is taken for the new normal
    RESCORED = "rescored"  # the scorer changed, and its verdicts cannot be compared with the earlier ones


@dataclass
class Signal:
    subject: Subject
    began_at: float
    normal_at: float  # when all was last seen to be well
    first: list[Failure] = field(default_factory=list)  # those that raised the alarm
    latest: list[str] = field(default_factory=list)  # ids of failed traces
    total: int = 0
    failed: int = 0
    usual: float | None = None  # the share that fails; of a silence, the traces that its span usually has
    ended_at: float | None = None
    outcome: Outcome | None = None

    def end(self, at: float, outcome: Outcome = Outcome.RECOVERED) -> None:
        if self.outcome is None:
            self.ended_at, self.outcome = at, outcome


@dataclass
class Incident:
    opened_at: float
    signals: list[Signal]  # the first explains the others best
    hold: float = HOLD_SECONDS
    closed_at: float | None = None
    ignored: bool | None = None  # its failures are of problems that people chose to ignore
    alert_id: int | None = None  # once it is announced

    def find(self, subject: Subject) -> Signal | None:
        return next((each for each in self.signals if each.subject == subject), None)

    def takes(self, signal: Signal) -> bool:
        """Whether it is about the same answers, and would tell the team nothing new."""
        lead = self.signals[0]
        if {
            lead.subject.kind,
            signal.subject.kind,
        } <= _OF_A_SCORER and lead.subject.name == signal.subject.name:
            # The problems behind a rate surge one after another, the rarest last.
            subjects = (each.subject for each in (*self.signals, signal) if not each.outcome)
            if any(each.kind != Kind.PROBLEM and each.name == lead.subject.name for each in subjects):
                return True
        explained = _share(signal.first, lead)
        if signal.normal_at <= self.opened_at + _TOGETHER_SECONDS:
            return max(explained, _share(lead.first, signal)) >= 1 / 3
        # A tool that breaks while a rate is down is news. A rate that falls while a tool is broken is not.
        follows = _RANK(signal.subject.kind) >= _RANK(lead.subject.kind)
        return follows and lead.subject.kind != Kind.REGRESSION and explained >= 1 / 3

    def add(self, signal: Signal) -> None:
        lead = self.signals[0]
        leads = _RANK(signal.subject.kind) < _RANK(lead.subject.kind) and _share(lead.first, signal) >= 1 / 2
        self.signals.insert(0 if leads else len(self.signals), signal)

    @property
    def calm_at(self) -> float | None:
        """Since when all its signals have been over."""
        # A regression takes an hour to call over. The tests beside it know sooner.
        tested = [each for each in self.signals if each.subject.kind != Kind.REGRESSION]
        ends = [each.ended_at or 0 for each in tested or self.signals]
        return max(ends) if all(ends) else None

    @property
    def outcome(self) -> Outcome:
        outcomes = [each.outcome for each in self.signals]
        return Outcome.LASTING if Outcome.LASTING in outcomes else outcomes[0] or Outcome.RECOVERED


def _share(failures: Sequence[Failure], other: Signal) -> float:
    """Of these failures, those that are the other signal's too."""
    ids = {*other.latest, *(each.trace_id for each in other.first)}
    return sum(other.subject in each.also or each.trace_id in ids for each in failures) / (len(failures) or 1)
