"""All that is watched in one experiment: it takes answers, and keeps the incidents. It does no I/O."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tracejury_reporter.alerts.baseline import Counts
from tracejury_reporter.alerts.incidents import EXAMPLES, HOLD_SECONDS, Incident, Outcome, Signal
from tracejury_reporter.alerts.stream import DAY, Failure, Kind, Stream, Subject

# One false alert in 30 days: three tenths each for tools, rates and problems, and the rest for silence.
_BUDGET = 0.3 / (30 * DAY)
_FAMILY = {Kind.TOOL: 0, Kind.CRASHES: 1, Kind.RATE: 1, Kind.DISLIKES: 1, Kind.PROBLEM: 2}
_MOST = (200, 200, 50)  # streams in each family; those that have not failed for longest make room
LOOK_SECONDS = 5
GATHER_SECONDS = 5  # for the related signals that are about to follow
BY_CODE = "/code"  # after the version of a judge scorer, for the cases that its code fails by itself
FILING_SECONDS = 120  # from scoring until an answer is taken to have its problems and its thumbs
_RELAPSE_SECONDS, _REPLACED_SECONDS = 3_600, 600
_KEPT_A_DAY, _IDLE_SECONDS = 0.9, 30 * DAY


class Answer(NamedTuple):
    trace_id: str
    at: float
    user: int | None
    kind: str  # the tool that it called first, which stands for what was asked
    failed: Mapping[Subject, bool]  # by tool and rate; what could not be judged is left out
    problems: Collection[Subject] = ()


@dataclass
class Watch:
    streams: list[Stream] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    # The answers in which problems were looked for. A problem that is new had none of them.
    searched: list[tuple[Subject, Counts]] = field(default_factory=list)
    ended: list[tuple[Subject, float]] = field(default_factory=list)  # of incidents that closed lately
    aged_at: float = 0
    answers: int = 0
    last_user: int | None = None
    user_changes: float = 1  # the share of answers whose user is not the one before

    def __post_init__(self) -> None:
        self._index()

    def see(self, answer: Answer) -> None:
        """Tools and rates, as soon as the answer is scored."""
        self.answers += 1
        self.user_changes += ((answer.user != self.last_user) - self.user_changes) / min(self.answers, 2_000)
        self.last_user = answer.user
        self._observe(answer, (each for each in answer.failed.items() if each[0].kind != Kind.DISLIKES))

    def see_again(self, answer: Answer) -> None:
        """Problems and dislikes, once it has had time to be filed and rated."""
        results = []
        for rate, failed in answer.failed.items():
            if rate.kind == Kind.TOOL:
                continue
            if rate.kind == Kind.DISLIKES:
                results.append((rate, failed))
            if (searched := self._searched.get(rate)) is None:
                self.searched.append((rate, searched := self._searched.setdefault(rate, Counts())))
            for each in answer.problems:
                if each not in self._streams and each[1:3] == rate[1:3]:
                    self._add(Stream(each, searched.scaled(1, 0), failed_at=answer.at))
            searched.add(searched.place(answer.kind), 1, 0)
            results += [(each, each in answer.problems) for each in self._problems.get(rate[1:3], ())]
        self._observe(answer, results)

    def report(self, signal: Signal, now: float) -> None:
        """Adds it to its incident, or opens one."""
        for incident in self._open():
            if known := incident.find(signal.subject):
                known.total, known.failed = known.total + signal.total, known.failed + signal.failed
                known.ended_at = known.outcome = None
                return
        if related := next((each for each in self._open() if each.takes(signal)), None):
            related.add(signal)
            return
        # What comes and goes must stay away for longer than it did last time.
        pauses = [now - at for subject, at in self.ended if subject == signal.subject]
        self.incidents.append(Incident(now, [signal], HOLD_SECONDS + 2 * max(pauses, default=0)))

    def signals(self, *kinds: Kind) -> list[Signal]:
        """Those of open incidents that have not ended."""
        found = (each for incident in self._open() for each in incident.signals)
        return [each for each in found if not each.outcome and each.subject.kind in kinds]

    def settle(self, now: float) -> list[Incident]:
        """The incidents that are ready to be told of. One that is closed is returned for the last time."""
        for signal in self.signals(Kind.RATE, Kind.PROBLEM):
            stream = self._streams[signal.subject]
            if any(_replaces(each, stream) for each in self.streams):
                stream.accept()
                signal.end(stream.last_at, Outcome.RESCORED)
        for incident in self.incidents:
            calm_at = incident.calm_at
            if calm_at and now - calm_at >= incident.hold:
                incident.closed_at = now
                self.ended += [(each.subject, calm_at) for each in incident.signals]
            elif not calm_at and now - incident.opened_at >= DAY:
                incident.closed_at = now
                for signal in incident.signals:
                    if not signal.outcome and signal.subject in self._streams:
                        self._streams[signal.subject].accept()
                    signal.end(now, Outcome.LASTING)
        ready = [each for each in self.incidents if now - each.opened_at >= GATHER_SECONDS]
        self.incidents = self._open()
        self.ended = [(subject, at) for subject, at in self.ended if now - at < _RELAPSE_SECONDS]
        if now - self.aged_at >= DAY:
            self._age(now)
        return ready

    def _observe(self, answer: Answer, results: Iterable[tuple[Subject, bool]]) -> None:
        at, failure, alarms = answer.at, None, []
        user = answer.user if self.user_changes > 0.05 else None  # or else one account stands for everybody
        for subject, failed in results:
            if failed and not failure:
                also = (*(each for each, fails in answer.failed.items() if fails), *answer.problems)
                failure = Failure(answer.trace_id, at, also)
            stream = self._streams.get(subject) or self._add(Stream(subject, failed_at=at))
            was_troubled, kind = stream.trouble, "" if subject.kind == Kind.TOOL else answer.kind
            if stream.observe(at, kind, failure if failed else None, user, self._budgets[subject.kind]):
                alarms.append(_signal(stream))
            elif was_troubled:
                self._count(stream, answer, failed)
        for signal in sorted(alarms, key=lambda each: list(Kind).index(each.subject.kind)):
            self.report(signal, at)

    def _count(self, stream: Stream, answer: Answer, failed: bool) -> None:
        for signal in self.signals(stream.subject.kind):
            if signal.subject == stream.subject:
                signal.total, signal.failed = signal.total + 1, signal.failed + failed
                if failed:
                    signal.latest = [*signal.latest[1 - EXAMPLES :], answer.trace_id]
                if not stream.trouble:
                    signal.end(answer.at)

    def _open(self) -> list[Incident]:
        return [each for each in self.incidents if not each.closed_at]

    def _add(self, stream: Stream) -> Stream:
        family = _FAMILY[stream.subject.kind]
        others = [each for each in self.streams if _FAMILY[each.subject.kind] == family and not each.trouble]
        if len(others) >= _MOST[family]:
            self.streams.remove(min(others, key=lambda each: each.failed_at))
        self.streams.append(stream)
        self._index()
        return stream

    def _age(self, now: float) -> None:
        """What is usual is about the last ten days."""
        self.aged_at = now
        self.streams = [each for each in self.streams if each.trouble or now - each.last_at < _IDLE_SECONDS]
        for stream in self.streams:
            stream.usual = stream.usual.scaled(_KEPT_A_DAY, _KEPT_A_DAY)
        aged = ((rate, counts.scaled(_KEPT_A_DAY, 0)) for rate, counts in self.searched)
        self.searched = [(rate, counts) for rate, counts in aged if counts.kinds]
        self._index()

    def _index(self) -> None:
        self._streams = {each.subject: each for each in self.streams}
        self._searched = dict(self.searched)
        sizes = Counter(_FAMILY[each.kind] for each in self._streams)
        self._budgets = {kind: _BUDGET / (sizes[family] or 1) for kind, family in _FAMILY.items()}
        self._problems: dict[tuple[object, ...], list[Subject]] = {}
        for each in self._streams:
            if each.kind == Kind.PROBLEM:
                self._problems.setdefault(each[1:3], []).append(each)


def _replaces(new: Stream, old: Stream) -> bool:
    same_scorer = new.subject.kind == Kind.RATE and new.subject.name == old.subject.name
    is_other = new.subject.version.removesuffix(BY_CODE) != old.subject.version.removesuffix(BY_CODE)
    return same_scorer and is_other and new.last_at - old.last_at > _REPLACED_SECONDS


def _signal(stream: Stream) -> Signal:
    first, usual = stream.suspects[0], stream.usual
    return Signal(
        stream.subject,
        began_at=first.at,
        normal_at=first.previous_at,
        first=stream.suspects[-2 * EXAMPLES :],
        latest=[each.trace_id for each in stream.suspects[-EXAMPLES:]],
        total=stream.seen - first.seen_before,
        failed=stream.failed - first.failed_before,
        usual=usual.failed / usual.total if usual.total >= 10 else None,
    )
