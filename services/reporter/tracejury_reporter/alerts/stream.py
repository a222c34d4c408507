"""The sequential test of one tool, rate or problem. It knows nothing of SQL, and is told the time.

It is a Shiryaev-Roberts e-detector (Shin, Ramdas and Rinaldo 2023), with each answer weighed by the usual
risk of its kind (Steiner and others 2000). Every answer adds a small stake, and all that has been staked is
bet on "it fails more often now". While nothing has changed the bets are at best fair, so the wealth reaches
1 no more often than the stakes add up to 1. Stakes are paid by the second, not by the answer, which makes
the false alarms of a month the same at any traffic.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from math import log
from typing import NamedTuple

from tracejury_reporter.alerts.baseline import Counts
from tracejury_reporter.statistics.intervals import wilson

DAY = 86_400
TOLERANCE = 1.3  # odds up to this many times the usual ones are no change: real rates wander
_RAREST = 0.005  # nor is any rate below this
_HOPELESS = 0.8  # what usually fails this often cannot get worse in a way that is news
_PULL = 50
_YOUTH = 100  # answers over which a new stream spends the stakes of one more day
_SUSPECTS, _LAST_FAILURES, _BURST_SECONDS = 100, 8, 1_800
_RECOVERY_ODDS, _IMPROVEMENT_ODDS = 150, 20_000


class Kind(StrEnum):
    """From the most specific to the least."""

    TOOL = "tool"
    REGRESSION = "regression"
    PROBLEM = "problem"
    CRASHES = "crashes"
    RATE = "rate"
    DISLIKES = "dislikes"
    SILENCE = "silence"


# A tool or an agent that mostly fails is broken, even with no past. A strict scorer may just be so.
# The imagined failures also keep a lucky first few hours from passing for the usual level.
_PRIORS, _NO_IDEA = dict.fromkeys([Kind.TOOL, Kind.CRASHES], (20, 1)), (5, 2.5)


class Subject(NamedTuple):
    kind: Kind
    name: str = ""  # of the tool or the scorer
    version: str = ""  # the scorer's: a stricter rubric is not a worse agent
    problem_id: int | None = None


class Failure(NamedTuple):
    trace_id: str
    at: float
    also: tuple[Subject, ...]  # all that failed in this answer
    kind: str = ""
    previous_at: float = 0  # the stream's answer before it
    seen_before: int = 0
    failed_before: int = 0


@dataclass(slots=True)
class Trouble:
    """From an alarm until the stream is back to normal. Meanwhile, what is usual stays as it was."""

    level: Counts  # up to the run
    run: Counts = field(default_factory=Counts)  # the latest answers, which look normal
    relief: float = 0  # the log odds that they are
    expected: float = 0  # failures in the run, if they are


@dataclass(slots=True)
class Stream:
    subject: Subject
    usual: Counts = field(default_factory=Counts)
    seen: int = 0
    failed: int = 0
    last_at: float = 0
    failed_at: float = 0
    # On the odds having risen 3 times beyond the tolerance, on 15 times, and on nearly all failing.
    wealth: tuple[float, float, float] = (0, 0, 0)
    suspicion: float = 1  # a CUSUM of the odds having doubled. When it falls back to 1, all was well.
    doubted: Counts = field(default_factory=Counts)  # the answers since then
    suspects: list[Failure] = field(default_factory=list)
    last_failures: list[tuple[int | None, float]] = field(default_factory=list)  # whose, and when
    improvement: float = 1
    is_accepted: bool = False  # what is usual was once a trouble
    trouble: Trouble | None = None

    def observe(self, at: float, kind: str, failure: Failure | None, user: int | None, budget: float) -> bool:
        """True at an alarm. `budget` is this stream's share of false alarms, by the second."""
        previous, self.last_at = self.last_at or at, max(at, self.last_at)
        self.seen += 1
        if failure:
            self.failed, self.failed_at = self.failed + 1, at
            if self._is_repeat(user, at):
                return False
        kind = self.usual.place(kind)
        prior = _NO_IDEA if self.is_accepted else _PRIORS.get(self.subject.kind, _NO_IDEA)
        usual = self.usual.chance(kind, prior, _PULL, self.doubted)
        normal = min(max(usual * TOLERANCE / (1 + usual * (TOLERANCE - 1)), _RAREST), 0.99)
        if self.trouble:
            self._recover(self.trouble, kind, bool(failure), normal)
            return False
        if usual > 0.25:
            self._follow_improvement(bool(failure), usual)
        if usual > _HOPELESS:
            self.usual.add(kind, 1, bool(failure))
            return False

        age = self.seen + _YOUTH
        stake = budget * (min(max(at - previous, 0.1), DAY) + DAY * _YOUTH / (age * age)) / 8
        mild, strong, total = 1 / (1 + 2 * normal), 1 / (1 + 14 * normal), max(normal, 0.97)
        if failure:
            mild, strong, total = 3 * mild, 15 * strong, total / normal
            suspect = Failure(
                failure.trace_id, at, failure.also, kind, previous, self.seen - 1, self.failed - 1
            )
            self.suspects = [*self.suspects[-_SUSPECTS:], suspect]
        else:
            total = (1 - total) / (1 - normal)
        one, two, three = self.wealth
        self.wealth = (one + stake * 6) * mild, (two + stake) * strong, (three + stake) * total
        # Milder than any bet, or a lucky run within a change would make that change the usual level.
        self.suspicion *= (2 if failure else 1) / (1 + normal)
        (self.doubted if self.suspicion > 1 else self.usual).add(kind, 1, bool(failure))
        if self.suspicion <= 1:
            self.suspicion = 1
            if self.suspects:
                self.usual.merge(self.doubted)
                self.doubted, self.suspects = Counts(), []
        if failure and sum(self.wealth) >= 1:
            self._begin_trouble()
            return True
        return False

    def accept(self) -> None:
        """Takes the present level for the usual one."""
        if self.trouble:
            self.trouble.level.merge(self.trouble.run)
            self.usual, self.trouble, self.suspects = self.trouble.level, None, []
            self.is_accepted = True

    def _is_repeat(self, user: int | None, at: float) -> bool:
        """One user who tries again and again is one piece of evidence. Several who do are an outage."""
        recent = [who for who, when in self.last_failures if at - when < _BURST_SECONDS]
        self.last_failures = [*self.last_failures[1 - _LAST_FAILURES :], (user, at)]
        return user is not None and 3 * recent.count(user) > len(recent)

    def _begin_trouble(self) -> None:
        """Finds the likeliest first failure of the change."""
        suspects, doubted = self.suspects, self.doubted
        before = max((self.usual.failed + 0.5) / (self.usual.total + 1), _RAREST)

        def passed_since(first: int) -> int:
            return self.seen - suspects[first].seen_before - (self.failed - suspects[first].failed_before)

        def likelihood(first: int) -> float:
            failed, passed = len(suspects) - first, passed_since(first)
            ratio = failed * log(failed / (failed + passed) / before)
            return ratio + (passed * log(passed / (failed + passed) / (1 - before)) if passed else 0)

        first = max(range(len(suspects)), key=likelihood)
        share, level = passed_since(first) / max(doubted.total - doubted.failed, 1), Counts()
        for kind, (total, failed) in doubted.kinds.items():  # passes are not kept one by one
            level.add(kind, (total - failed) * share, 0)
        for each in suspects[first:]:
            level.add(each.kind, 1, 1)
        self.suspects, self.doubted = suspects[first:], Counts()
        self.trouble, self.wealth, self.suspicion = Trouble(level), (0, 0, 0), 1

    def _recover(self, trouble: Trouble, kind: str, failed: bool, normal: float) -> None:
        """A CUSUM of normal against the trouble's level. A longer trouble has more lucky runs to rule out."""
        # An alarm picks out the worst stretch. Beside that, the trouble itself would look like relief.
        surely, _ = wilson(trouble.level.failed, trouble.level.total, z=3)
        at_most = min(max(surely, 2.5 * normal), 0.5)
        level = max(normal, min(trouble.level.chance(kind, (1, normal), 3, Counts()), at_most))
        trouble.relief += log(normal / level if failed else (1 - normal) / (1 - level))
        trouble.run.add(kind, 1, failed)
        trouble.expected += normal
        if trouble.relief <= 0:
            trouble.level.merge(trouble.run)
            self.trouble = Trouble(trouble.level)
        elif trouble.relief >= log(_RECOVERY_ODDS * (trouble.level.total + 1)):
            is_normal = trouble.run.failed <= trouble.expected + 1
            self.trouble = None if is_normal else Trouble(trouble.run)  # better, but not well
            self.suspects = []

    def _follow_improvement(self, failed: bool, usual: float) -> None:
        """Or else a tool that was broken for days could break again unnoticed, for weeks after its repair."""
        self.improvement = max(1, self.improvement * (0.25 if failed else (1 - usual / 4) / (1 - usual)))
        if self.improvement > _IMPROVEMENT_ODDS and self.usual.failed > self.usual.total / 4:
            self.usual, self.improvement, self.is_accepted = Counts(), 1, False
