"""How far each scorer's current verdicts agree with people's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.db.queries.calibration import adopted_examples
from tracejury.db.states import Traffic
from tracejury.db.tables.reviews import human_verdicts
from tracejury.db.tables.scoring import traces, verdicts
from tracejury.tracking.trace import Experiment, TraceInfo
from tracejury.verdict import Kind, Status
from tracejury_reporter.digest.answers import production_between
from tracejury_reporter.thumbs import CURRENT, thumbs_between

DEFAULT_DAYS = 30
# Below these, one more verdict can move kappa by a tenth.
ENOUGH, ENOUGH_OF_EACH = 30, 5
_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "fail", "failed", "0", "0.0"), False),
}


class Opinion(NamedTuple):
    trace_id: str
    scorer: str
    person: str
    passed: bool | None  # None: the value was neither a pass nor a fail
    given_at: float


@dataclass(frozen=True)
class Confusion:
    both_passed: int = 0
    both_failed: int = 0
    only_scorer_failed: int = 0
    only_people_failed: int = 0
    left_out: int = 0  # people were split or unclear, or the scorer neither passed nor failed the trace

    @classmethod
    def of(cls, pairs: Iterable[tuple[bool | None, bool | None]]) -> "Confusion":
        """From what the scorer and what people said of each trace."""
        seen = Counter(pairs)
        cells = (seen[True, True], seen[False, False], seen[False, True], seen[True, False])
        return cls(*cells, seen.total() - sum(cells))

    @property
    def compared(self) -> int:
        return self.both_passed + self.both_failed + self.only_scorer_failed + self.only_people_failed

    @property
    def agreement(self) -> float | None:
        return (self.both_passed + self.both_failed) / self.compared if self.compared else None

    @property
    def kappa(self) -> float | None:
        """Cohen (1960). Undefined when both sides only ever said one and the same thing."""
        total = self.compared
        by_scorer = self.both_passed + self.only_people_failed
        by_people = self.both_passed + self.only_scorer_failed
        chance = by_scorer * by_people + (total - by_scorer) * (total - by_people)
        agreed = total * (self.both_passed + self.both_failed)
        return (agreed - chance) / (total**2 - chance) if chance < total**2 else None

    @property
    def too_few(self) -> bool:
        failed = self.both_failed + self.only_people_failed
        return self.compared < ENOUGH or min(failed, self.compared - failed) < ENOUGH_OF_EACH

    def as_json(self) -> dict[str, Any]:
        derived = ("compared", "agreement", "kappa", "too_few")
        return {**asdict(self), **{name: getattr(self, name) for name in derived}}


@dataclass(frozen=True)
class Agreement:
    experiment: str
    first: date
    last: date
    reviewers: dict[str, Confusion]
    thumbs: dict[str, Confusion]  # apart, because a thumb is about the whole answer

    def as_json(self) -> dict[str, Any]:
        return {
            "experiment": self.experiment,
            "since": self.first,
            "until": self.last,
            "scorers": {name: each.as_json() for name, each in self.reviewers.items()},
            "thumbs": {name: each.as_json() for name, each in self.thumbs.items()},
        }


def latest_days(connection: sa.Connection, experiment_id: str) -> list[date]:
    """The newest days that have traces, newest first."""
    days = sa.select(traces.c.day).filter_by(experiment_id=experiment_id, traffic=Traffic.PRODUCTION)
    return list(connection.scalars(days.distinct().order_by(traces.c.day.desc()).limit(DEFAULT_DAYS)))


def opinions_in(infos: Iterable[TraceInfo]) -> Iterator[Opinion]:
    """What people entered in MLflow. Our mirrors of reviewers' verdicts would count those twice."""
    for info in infos:
        for each in info.assessments:
            is_mirror = any(key.startswith("tracejury.") for key in each.metadata)
            if each.source_type == "HUMAN" and each.valid and not is_mirror:
                passed = _WORDS.get(str(each.value).strip().lower())
                yield Opinion(info.id, each.name, each.source_id, passed, (each.updated_ms or 0) / 1000)


def measure_agreement(
    connection: sa.Connection,
    experiment: Experiment,
    first: date,
    last: date,
    in_mlflow: Iterable[Opinion] = (),
) -> Agreement:
    period = production_between(experiment.id, first, last)
    columns = (human_verdicts.c[name] for name in ("trace_id", "scorer", "reviewer", "passed", "given_at"))
    at_the_desk = map(Opinion._make, connection.execute(sa.select(*columns).join(traces).where(period)))
    people: dict[tuple[str, str], dict[str, bool | None]] = defaultdict(dict)
    for each in sorted([*at_the_desk, *in_mlflow], key=lambda each: each.given_at):
        people[each.trace_id, each.scorer][each.person] = each.passed  # a person's last word counts
    for scorer, examples in adopted_examples(connection, experiment.id).items():
        for example in examples:
            people.pop((example.trace_id, scorer), None)  # the judge is shown the answer to these
    users: dict[str, dict[str, bool | None]] = defaultdict(dict)
    thumbs = sa.select(CURRENT.c.trace_id, CURRENT.c.user, CURRENT.c.liked)
    for trace_id, user, liked in connection.execute(thumbs.where(thumbs_between(experiment.id, first, last))):
        users[trace_id][user] = liked

    with_people: dict[str, list[tuple[bool | None, bool | None]]] = defaultdict(list)
    with_users: dict[str, list[tuple[bool | None, bool | None]]] = defaultdict(list)
    scorers = set()
    current = sa.select(verdicts.c.trace_id, verdicts.c.scorer, verdicts.c.status).join(traces)
    for trace_id, scorer, status in connection.execute(
        current.where(period, verdicts.c.kind != Kind.MEASUREMENT).execution_options(yield_per=5_000)
    ):
        scorers.add(scorer)
        said = status == Status.PASSED if status in (Status.PASSED, Status.FAILED) else None
        if (trace_id, scorer) in people:
            with_people[scorer].append((said, _majority(people[trace_id, scorer])))
        if trace_id in users:
            with_users[scorer].append((said, _majority(users[trace_id])))
    reviewers, by_thumbs = (
        {scorer: Confusion.of(pairs[scorer]) for scorer in sorted(scorers)}
        for pairs in (with_people, with_users)
    )
    return Agreement(experiment.name, first, last, reviewers, by_thumbs)


def _majority(said: Mapping[str, bool | None]) -> bool | None:
    """A trace counts once, however many people spoke."""
    votes = Counter(said.values())
    return None if votes[True] == votes[False] else votes[True] > votes[False]
