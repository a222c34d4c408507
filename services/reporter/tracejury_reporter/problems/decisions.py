"""What people do to a problem. Each runs in the caller's transaction, and may be sent twice."""

import time
from typing import Any

import sqlalchemy as sa

from tracejury.catalog import Catalog
from tracejury.db.tables.problems import problem_answers, problems
from tracejury.errors import BadInput
from tracejury.masking import Masker
from tracejury_reporter.problems.listing import HEAD
from tracejury_reporter.problems.model import State
from tracejury_reporter.review.decisions import MAX_OWNER
from tracejury_reporter.review.refusals import within

MAX_NAME = 200


class Decisions:
    """One reviewer's. The id of a merged problem stands for the one that it was merged into."""

    def __init__(
        self, connection: sa.Connection, masker: Masker, reviewer: str, language: str = "en"
    ) -> None:
        self._connection, self._masker, self._reviewer = connection, masker, reviewer
        self._say = Catalog(__file__, language)

    def find(self, problem_id: int) -> sa.Row[Any]:
        row = self._row(problem_id)
        return self._row(row.merged_into) if row.merged_into else row

    def rename(self, problem_id: int, name: str) -> None:
        self._change(problem_id, name=self._typed(name, MAX_NAME))

    def assign(self, problem_id: int, owner: str) -> None:
        self._change(problem_id, owner=self._typed(owner, MAX_OWNER))

    def resolve(self, problem_id: int, now: float | None = None) -> None:
        """Answers given from now on make it regressed."""
        row = self.find(problem_id)
        since = problem_answers.c.started_ms > (row.resolved_at or 0) * 1000
        recurred = sa.select(problem_answers).join(problems).where(row.id == HEAD, since).exists()
        if row.status != State.RESOLVED or self._connection.scalar(sa.select(recurred)):
            self._change(row.id, status=State.RESOLVED, resolved_at=now or time.time())

    def ignore(self, problem_id: int) -> None:
        self._change(problem_id, status=State.IGNORED, resolved_at=None)

    def reopen(self, problem_id: int) -> None:
        """A merged problem becomes one of its own again, with the answers that it brought."""
        self._connection.execute(
            problems.update().filter_by(id=self._row(problem_id).id).values(merged_into=None)
        )
        self._change(problem_id, status=None, resolved_at=None)

    def merge(self, problem_id: int, into: int) -> None:
        """The answers of the one, and all that it will get, count in the other."""
        if problem_id == into:
            raise BadInput(self._say("same_problem", id=into))
        source, target = self.find(problem_id), self.find(into)
        if source.experiment_id != target.experiment_id:
            raise BadInput(self._say("other_experiment", id=problem_id, into=into))
        if source.id != target.id:
            self._connection.execute(problems.update().where(source.id == HEAD).values(merged_into=target.id))
            self._change(target.id)

    def _row(self, problem_id: int) -> sa.Row[Any]:
        query = problems.select().filter_by(id=problem_id if 0 < problem_id < 2**31 else 0)
        if not (row := self._connection.execute(query).first()):
            raise BadInput(self._say("unknown_problem", id=problem_id))
        return row

    def _typed(self, text: str, limit: int) -> str | None:
        return self._masker.text(" ".join(within(limit, text).split())) or None

    def _change(self, problem_id: int, **values: object) -> None:
        this = problems.update().filter_by(id=self.find(problem_id).id)
        self._connection.execute(this.values(**values, changed_by=self._reviewer, changed_at=time.time()))
