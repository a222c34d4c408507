import pytest

from tracejury.db.queries.attempts import Attempt
from tracejury.settings import load_settings
from tracejury_reporter.experiments.comparison import compare
from tracejury_reporter.experiments.importing import import_results


class Lab:
    def __init__(self, db):
        self.db = db

    def add(self, variant, cases, new_run=False, **spent):
        """Each case is a string of its trials: 1, 0 or ? for undecided. Spending is by case number."""
        made = [
            Attempt(
                f"c{n:03}", trial, {"1": True, "0": False}.get(sign), **{k: f(n) for k, f in spent.items()}
            )
            for n, trials in enumerate(cases)
            for trial, sign in enumerate(trials)
        ]
        return self.write(import_results, variant, made, new_run)

    def write(self, change, *arguments, **options):
        with self.db.write() as connection:
            return change(connection, *arguments, **options)

    def execute(self, statement):
        self.write(lambda connection: connection.execute(statement))

    def compare(self, a="a", b="b", **options):
        with self.db.read() as connection:
            return compare(connection, load_settings(), a, b, **options).summary()


@pytest.fixture
def lab(sqlite):
    return Lab(sqlite)


@pytest.fixture
def lab_on_each(db):
    return Lab(db)
