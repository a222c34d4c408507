"""What one person can do to problems without the pages."""

from collections.abc import Callable

from tracejury.db.database import Database
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury_reporter.problems.decisions import Decisions
from tracejury_reporter.problems.detail import Detail, load_detail
from tracejury_reporter.problems.upkeep import update_problems
from tracejury_reporter.review.reviews import in_turn, login_name, reviewer_name


class ProblemActions:
    def __init__(self, settings: Settings, masker: Masker, reviewer: str | None = None) -> None:
        self.settings, self._masker = settings, masker
        self._db, self._reviewer = Database.open(settings), reviewer_name(reviewer or "") or login_name()

    def show(self, problem_id: int) -> Detail:
        update_problems(self._db, self._detail(problem_id).scope)  # no reporter may be running
        return self._detail(problem_id)

    def decide(self, problem_id: int, change: Callable[[Decisions], object]) -> Detail:
        """Makes the change in one transaction, and gives the problem as it then stands."""
        self.show(problem_id)
        with in_turn(self._db) as connection:
            change(Decisions(connection, self._masker, self._reviewer))
        return self._detail(problem_id)

    def _detail(self, problem_id: int) -> Detail:
        with self._db.read() as connection:
            row = Decisions(connection, self._masker, self._reviewer).find(problem_id)
            return load_detail(connection, self.settings, self._masker, row)
