"""A golden set's draft, and publishing it as it was shown."""

import hashlib
import json
from dataclasses import dataclass

import sqlalchemy as sa

from tracejury.db.queries import golden
from tracejury.db.tables.golden import golden_drafts
from tracejury.golden.cases import Diff, diff
from tracejury_reporter.review.refusals import ActionRefused


@dataclass(frozen=True)
class Draft:
    set_name: str
    number: int  # of the version that it would become
    changes: Diff

    @property
    def code(self) -> str:
        """Names this very diff, so that nobody publishes what they have not seen."""
        added, changed = self.changes.added, [each.after for each in self.changes.changed]
        content = [self.set_name, self.number, [each.content() for each in (*added, *changed)]]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:10]


def load_draft(connection: sa.Connection, set_name: str) -> Draft:
    wanted = golden.draft_of(connection, set_name)
    if wanted.number == 1:
        return Draft(set_name, 1, Diff(list(wanted.cases), [], [], None))
    return Draft(
        set_name, wanted.number, diff(golden.load_version(connection, set_name, wanted.number - 1), wanted)
    )


def publish_draft(connection: sa.Connection, set_name: str, code: str, reviewer: str) -> Draft:
    """Compared afterwards, while the set is still locked. The refusal rolls the caller's transaction back."""
    publication = golden.publish(connection, set_name, reviewer)
    published = Draft(set_name, publication.version.number, publication.changes)
    if not published.changes or published.code != code:
        raise ActionRefused("draft_changed")
    return published


def drafted_counts(connection: sa.Connection) -> dict[str, int]:
    counts = sa.select(golden_drafts.c.set_name, sa.func.count()).group_by(golden_drafts.c.set_name)
    return dict(connection.execute(counts.order_by(golden_drafts.c.set_name)).all())
