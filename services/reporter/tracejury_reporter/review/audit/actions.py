"""What one reviewer can do with audits without the pages."""

import time
from datetime import date

from tracejury.db.database import Database
from tracejury.db.queries import experiments
from tracejury.erasure.rereading import read_again
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury.tracking.store import open_store
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.review.audit import drawing, ruling
from tracejury_reporter.review.audit.results import Audit, latest_audits, load_audit
from tracejury_reporter.review.audit.ruling import BlindItem
from tracejury_reporter.review.reviews import in_turn, login_name, reviewer_name


class AuditActions:
    def __init__(self, settings: Settings, masker: Masker, reviewer: str | None) -> None:
        self.settings, self._masker = settings, masker
        self._db, self._reviewer = Database.open(settings), reviewer_name(reviewer or "") or login_name()

    def audits(self) -> list[Audit]:
        with self._db.read() as connection:
            return latest_audits(connection, experiments.find(connection, self.settings.experiment).id)

    def audit(self, number: int) -> Audit:
        with self._db.read() as connection:
            return load_audit(connection, number)

    def draw(self, scorer: str, since: date | None, until: date | None, size: int) -> tuple[Audit, bool]:
        """Also says whether the audit is new."""
        with self._db.read() as connection:
            scope = Scope(experiments.find(connection, self.settings.experiment), self.settings, self._masker)
            drawn = drawing.draw(connection, scope, scorer.strip(), since, until, size)
        with in_turn(self._db) as connection:
            number, is_new = drawing.save(connection, drawn, self._reviewer)
        return self.audit(number), is_new

    def enlarge(self, number: int, size: int) -> Audit:
        with in_turn(self._db) as connection:
            drawing.enlarge(connection, number, size)
        return self.audit(number)

    def items(self, number: int, position: int | None = None) -> list[BlindItem]:
        with self._db.read() as connection:
            return ruling.blind_items(connection, number, self._reviewer, position)

    def take_next(self, number: int) -> BlindItem | None:
        with in_turn(self._db) as connection:
            position = ruling.take_next(connection, number, self._reviewer, time.time())
        return self.items(number, position)[0] if position else None

    def rule(self, number: int, position: int, said: str) -> None:
        with in_turn(self._db) as connection:
            ruling.rule(connection, number, position, self._reviewer, said)

    def read_again(self, number: int, position: int) -> BlindItem:
        with self._db.read() as connection:
            trace_id = ruling.drawn_at(connection, number, position).trace_id
        read_again(self._db, open_store(self.settings), self.settings, self._masker, trace_id)
        return self.items(number, position)[0]
