"""A resolved problem that is back in live traffic. One answer shows that, so it needs no test."""

from dataclasses import dataclass, field

import sqlalchemy as sa

from tracejury.db.queries.arrivals import IS_LIVE
from tracejury.db.tables.problems import problem_answers, problems
from tracejury.db.tables.scoring import traces
from tracejury_reporter.alerts.answers import IS_NEWS, read_answers
from tracejury_reporter.alerts.incidents import EXAMPLES, Signal
from tracejury_reporter.alerts.stream import Failure, Kind, Subject
from tracejury_reporter.alerts.watch import Watch
from tracejury_reporter.problems.listing import HEAD
from tracejury_reporter.problems.model import State

MOST_COUNTED = 1_000
QUIET_SECONDS = 3_600
_ANSWERS = problem_answers.c


@dataclass
class Regressions:
    told: dict[int, float] = field(default_factory=dict)  # by problem, the resolution that did not hold

    def look(self, connection: sa.Connection, experiment_id: str, watch: Watch, now: float) -> None:
        head, lately = problems.alias(), int((now - QUIET_SECONDS) * 1000)
        recurred = sa.exists().where(
            _ANSWERS.problem_id == problems.c.id,
            _ANSWERS.started_ms > lately,
            _ANSWERS.started_ms > head.c.resolved_at * 1000,
            sa.exists().where(traces.c.id == _ANSWERS.trace_id, IS_LIVE, IS_NEWS),
        )
        query = (
            sa.select(head.c.id, head.c.scorer, head.c.resolved_at)
            .join_from(problems, head, head.c.id == HEAD)
            .where(problems.c.experiment_id == experiment_id, head.c.status == State.RESOLVED, recurred)
        )
        found = {row.id: row for row in connection.execute(query)}
        for signal in watch.signals(Kind.REGRESSION):
            row = found.get(signal.subject.problem_id)
            if row and row.resolved_at == self.told.get(row.id):
                _count(connection, signal, row.resolved_at)
            else:  # it has been quiet, or somebody has dealt with it
                signal.end(now)
        for row in found.values():
            if self.told.get(row.id) != row.resolved_at:
                self.told[row.id] = row.resolved_at
                signal = Signal(Subject(Kind.REGRESSION, row.scorer, "", row.id), now, now)
                _count(connection, signal, row.resolved_at)
                for answer in read_answers(connection, dict.fromkeys(signal.latest, now), now):
                    also = (*(each for each, fails in answer.failed.items() if fails), *answer.problems)
                    signal.first.append(Failure(answer.trace_id, now, also))
                watch.report(signal, now)


def _count(connection: sa.Connection, signal: Signal, resolved_at: float) -> None:
    problem_id = signal.subject.problem_id
    parts = sa.select(problems.c.id).where(
        (problems.c.id == problem_id) | (problems.c.merged_into == problem_id)
    )
    since = sa.select(_ANSWERS.trace_id, _ANSWERS.started_ms).where(
        _ANSWERS.problem_id.in_(parts), _ANSWERS.started_ms > int(resolved_at * 1000)
    )
    began = dict(connection.execute(since.order_by(_ANSWERS.started_ms.desc()).limit(MOST_COUNTED)).all())
    signal.total = signal.failed = len(began)
    signal.latest = list(began)[:EXAMPLES][::-1]
    signal.began_at = min([signal.began_at, *(each / 1000 for each in began.values())])
