"""Reports that a person asks for. They work from SQL alone when MLflow or NATS is out of reach."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta

from tracejury.days import LATE_DAYS, bounds_ms, today
from tracejury.db.database import Database, DatabaseError
from tracejury.db.queries import experiments
from tracejury.errors import BadInput, TracejuryError
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury.settings.spelling import nearest
from tracejury.tracking.store import TraceStore, open_store
from tracejury_reporter import agreement, around
from tracejury_reporter.delivery import by_hand, editions
from tracejury_reporter.digest.build import build_digest
from tracejury_reporter.digest.model import Digest
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.listing import Listing, list_problems, period
from tracejury_reporter.problems.upkeep import update_problems
from tracejury_reporter.tags.answers import Answers
from tracejury_reporter.tags.breakdown import Breakdown, break_down
from tracejury_reporter.tags.choosing import division_by
from tracejury_reporter.trends.rollup import catch_up_for_digest

_WITHOUT_MLFLOW = "Reporting from the database alone, so feedback that only MLflow has is missing."


@dataclass(frozen=True)
class DayReport:
    digest: Digest
    edition: editions.Edition | None  # the one last issued for the day
    sent: by_hand.Sent | None

    @property
    def is_clean(self) -> bool:
        """Whether the day is whole or, after sending, delivered: a retry would not mend a partial day."""
        if self.sent:
            carried = (self.sent.edition, *self.sent.earlier)
            return all(each.slack == editions.Slack.POSTED and each.published_at for each in carried)
        return not (self.digest.accounting.failed or self.digest.accounting.pending)


@dataclass(frozen=True)
class Reports:
    settings: Settings
    masker: Masker
    catch_up: Callable[[Database, Scope, TraceStore, date], object]  # on the thumbs that only MLflow has
    send: Callable[[Database, Scope, date, bool], by_hand.Sent]
    tell: Callable[[str], None]

    def of_day(self, day: date, send: bool = False, resend: bool = False) -> DayReport:
        if send and not self.settings.slack_webhook_url:
            raise BadInput(
                "There is no Slack webhook to send the digest to: set TRACEJURY_SLACK_WEBHOOK_URL."
            )
        self._refuse_future(day)
        db, scope, store = self._open()
        self._catch_up(db, scope, store, [day])
        return self._report(db, scope, day, send, resend)

    def by_tag(self, tag: str, day: date, days: int = 1) -> tuple[DayReport, Breakdown]:
        """The day's report, and the figures of the days up to it for each value of the tag."""
        self._refuse_future(day)
        db, scope, store = self._open()
        period = (scope.experiment.id, day - timedelta(days=days - 1), day)
        self._catch_up(db, scope, store, [day - timedelta(days=back) for back in range(0, days, LATE_DAYS)])
        with db.read() as connection:
            answers = Answers.read(connection, *period, verdicts=True)
            division = (
                division_by(answers, tag, scope.settings.language)
                if answers.count
                else answers.divided_by(tag)
            )
            breakdown = break_down(connection, *period, answers, division)
        return self._report(db, scope, day), breakdown

    def of_problems(self, since: date | None, until: date | None, closed_too: bool = False) -> Listing:
        db, scope, store = self._open()
        self._catch_up(db, scope, store, [min(until or date.max, today(scope.settings.zone))])
        update_problems(db, scope)
        with db.read() as connection:
            return list_problems(connection, scope, *period(connection, scope, since, until), closed_too)

    def around_release(self, release: date, days: int) -> around.Around:
        before, after = around.periods(release, days, today(self.settings.zone))
        db, scope, store = self._open()
        # Each catching up covers a day and those before it on which a thumb may be late.
        ends = [
            after[1] - timedelta(days=back) for back in range(0, (after[1] - before[0]).days + 1, LATE_DAYS)
        ]
        self._catch_up(db, scope, store, ends)
        with db.read() as connection:
            return around.compare_around(connection, scope.experiment, before, after)

    def of_agreement(self, since: date | None) -> agreement.Agreement:
        db, scope, store = self._open()
        experiment, zone = scope.experiment, self.settings.zone
        with db.read() as connection:
            days = agreement.latest_days(connection, experiment.id) or [today(zone)]
        first = since or days[-1]
        last, opinions = max(first, days[0]), []
        self._catch_up(db, scope, store, [last])
        if store:
            with self._mlflow_optional():
                start, end = bounds_ms(first, zone)[0], bounds_ms(last, zone)[1]
                opinions = list(agreement.opinions_in(store.infos_between(experiment.id, start, end)))
        with db.read() as connection:
            return agreement.measure_agreement(connection, experiment, first, last, opinions)

    def _refuse_future(self, day: date) -> None:
        if day > today(self.settings.zone):
            raise BadInput(f"{day} is still to come: give --date today or an earlier day.")

    def _report(
        self, db: Database, scope: Scope, day: date, send: bool = False, resend: bool = False
    ) -> DayReport:
        update_problems(db, scope)
        catch_up_for_digest(db, scope.experiment.id, day)
        sent = self.send(db, scope, day, resend) if send else None
        with db.read() as connection:
            edition = editions.latest(connection, scope.experiment.id, day)
            return DayReport(build_digest(connection, scope, day), edition, sent)

    def _open(self) -> tuple[Database, Scope, TraceStore | None]:
        """The database, the experiment, and MLflow if it answers."""
        settings, masker, db = self.settings, self.masker, Database.open(self.settings, patience=15)
        with db.read() as connection:
            wanted, known = settings.experiment, experiments.known(connection)
            recorded = not wanted or any(wanted in (each.name, each.id) for each in known)
            stored = experiments.find(connection, wanted) if recorded else None
        try:
            store = open_store(settings)
            experiment = store.experiment(wanted or (stored.name if stored else ""))
            with db.write() as connection:
                experiments.remember(connection, experiment)
        except TracejuryError as problem:
            if isinstance(problem, DatabaseError):
                raise
            if stored is None:
                hint = nearest(str(wanted), (each.name for each in known))
                raise type(problem)(f"{str(problem).removesuffix(hint)}{hint}") from None
            self.tell(f"{problem} {_WITHOUT_MLFLOW}")
            return db, Scope(stored, settings, masker), None
        return db, Scope(experiment, settings, masker), store

    def _catch_up(self, db: Database, scope: Scope, store: TraceStore | None, days: list[date]) -> None:
        if store:
            with self._mlflow_optional():
                for day in days:
                    self.catch_up(db, scope, store, day)

    @contextmanager
    def _mlflow_optional(self) -> Iterator[None]:
        try:
            yield
        except DatabaseError:
            raise
        except TracejuryError as problem:
            self.tell(f"{problem} {_WITHOUT_MLFLOW}")
