"""A golden set's draft, and publishing it as it was shown."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass

import sqlalchemy as sa

from tracejury.db.queries import golden
from tracejury.db.tables.golden import golden_drafts
from tracejury.golden.cases import Case, Diff, GoldenVersion, diff
from tracejury_reporter.review.refusals import ActionRefused

_RECENT = 5  # versions in which a code is looked for


@dataclass(frozen=True)
class Draft:
    set_name: str
    number: int  # of the version that it would become
    before: GoldenVersion
    after: GoldenVersion

    @property
    def changes(self) -> Diff:
        return diff(self.before, self.after)

    @property
    def cases(self) -> list[tuple[tuple[Case, ...], tuple[Case, ...]]]:
        """The turns of each case that differs, before and after. A new case has none before."""
        changes, old = self.changes, {case.id: each for each in self.before.scenarios for case in each.turns}
        touched = {each.id for each in (*changes.added, *(change.after for change in changes.changed))}
        return [
            (next((old[case.id].turns for case in each.turns if case.id in old), ()), each.turns)
            for each in self.after.scenarios
            if any(case.id in touched for case in each.turns)
        ]

    @property
    def code(self) -> str:
        """Names this very diff, so that nobody publishes what they have not seen."""
        changes = self.changes
        rows = sorted([*changes.added, *(each.after for each in changes.changed)], key=lambda each: each.id)
        content = [self.set_name, self.number, [each.content() for each in rows]]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:10]


def load_draft(connection: sa.Connection, set_name: str) -> Draft:
    return _leading_to(connection, golden.draft_of(connection, set_name))


def published_draft(connection: sa.Connection, set_name: str, code: str) -> Draft | None:
    """The draft of this code, if it has lately become a version."""
    for each in golden.history(connection, set_name)[: -_RECENT - 1 : -1]:
        draft = _leading_to(connection, golden.load_version(connection, set_name, each["number"]))
        if draft.code == code:
            return draft
    return None


def publish_draft(connection: sa.Connection, set_name: str, code: str, reviewer: str) -> Draft:
    """A code that is published already publishes nothing more, and gives the version that it made."""
    if published := published_draft(connection, set_name, code):
        return published
    # Compared afterwards, while the set is still locked. The refusal rolls the caller's transaction back.
    publication = golden.publish(connection, set_name, reviewer)
    published = _leading_to(connection, publication.version)
    if not publication.changes or published.code != code:
        raise ActionRefused("draft_changed")
    return published


def drafted_counts(connection: sa.Connection) -> dict[str, int]:
    """Cases by set. A conversation is one case."""
    rows = connection.execute(golden_drafts.select())
    cases = {(row.set_name, row.body.get("conversation") or row.id) for row in rows}
    return dict(Counter(sorted(set_name for set_name, _ in cases)))


def _leading_to(connection: sa.Connection, version: GoldenVersion) -> Draft:
    name, number = version.set_name, version.number
    empty = GoldenVersion(name, 0, version.rules, ())
    return Draft(
        name, number, golden.load_version(connection, name, number - 1) if number > 1 else empty, version
    )
