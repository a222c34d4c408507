"""An audit's stored sample, with the scorer's verdicts. Reviewers see it only through `ruling`."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import sqlalchemy as sa

from tracejury.db.tables.audits import audit_items, audit_rulings, audits
from tracejury.erasure.marks import why_no_text
from tracejury_reporter.review.refusals import ActionRefused

USUAL_SIZE, MAX_SIZE = 100, 2_000


class Drawn(NamedTuple):
    position: int
    trace_id: str
    scorer_passed: bool
    held_by: str | None
    held_until: float | None
    text_gone: str | None  # expired or erased
    rulings: dict[str, bool | None]  # by reviewer; None is a skip

    @property
    def is_settled(self) -> bool:
        """Nobody can rule on erased text, so it is undecided and holds nothing up."""
        return bool(self.rulings) or self.text_gone == "erased"

    @property
    def passed(self) -> bool | None:
        """By the majority of those who could tell."""
        votes = Counter(self.rulings.values())
        return None if votes[True] == votes[False] else votes[True] > votes[False]


def audit_row(connection: sa.Connection, number: int) -> sa.Row[Any]:
    row = connection.execute(audits.select().filter_by(id=number)).first() if 0 < number < 2**31 else None
    if row is None:
        raise ActionRefused("audit.unknown", number=number)
    return row


def sample_of(connection: sa.Connection, number: int) -> list[Drawn]:
    """In order, and without the reserve."""
    rulings: dict[int, dict[str, bool | None]] = defaultdict(dict)
    for each in connection.execute(audit_rulings.select().filter_by(audit_id=number)):
        rulings[each.position][each.reviewer] = each.passed
    stored = audit_items.c["position", "trace_id", "scorer_passed", "held_by", "held_until"]
    rows = connection.execute(
        sa.select(*stored, why_no_text(audit_items.c.trace_id))
        .join(audits)
        .where(audits.c.id == number, audit_items.c.position <= audits.c.size)
        .order_by(audit_items.c.position)
    )
    return [Drawn._make([*row, rulings[row.position]]) for row in rows]
