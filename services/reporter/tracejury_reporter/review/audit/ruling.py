"""Hands out an audit's answers with nothing that tells the scorer's verdict, and takes people's rulings."""

import time
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from tracejury.db.database import upsert
from tracejury.db.queries import conversations, turns
from tracejury.db.tables.audits import audit_items, audit_rulings
from tracejury.turn import Turn
from tracejury_reporter.review.audit.sample import Drawn, audit_row, sample_of
from tracejury_reporter.review.refusals import ActionRefused

HOLD_SECONDS = 600
RULINGS: Mapping[str, bool | None] = {"pass": True, "fail": False, "skip": None}
# Not the trace's id, conversation or tags, by which its verdict can be looked up.
_SHOWN = ("question", "answer", "history", "history_missing", "steps")


class BlindItem(BaseModel, frozen=True):
    """All that a reviewer is shown. Users' thumbs and other people's rulings would sway them too."""

    audit: int
    position: int
    size: int
    scorer: str
    rules: list[str]
    turn: Turn | None
    text_gone: str | None
    ruling: str | None  # this reviewer's own

    def as_json(self) -> dict[str, Any]:
        text = self.turn.model_dump(mode="json", include=set(_SHOWN)) if self.turn else dict.fromkeys(_SHOWN)
        return self.model_dump(exclude={"turn"}) | text


def blind_items(
    connection: sa.Connection, number: int, reviewer: str, position: int | None = None
) -> list[BlindItem]:
    """The one at that position, or the whole sample."""
    row, words = audit_row(connection, number), {value: word for word, value in RULINGS.items()}

    def blind(drawn: Drawn) -> BlindItem:
        turn = conversations.as_judged(connection, drawn.trace_id, row.scorer)
        return BlindItem(
            audit=number,
            position=drawn.position,
            size=row.size,
            scorer=row.scorer,
            rules=row.rules,
            turn=turn and Turn(**{name: getattr(turn, name) for name in _SHOWN}),
            text_gone=None if turn else drawn.text_gone or "erased",
            ruling=words[drawn.rulings[reviewer]] if reviewer in drawn.rulings else None,
        )

    chosen = sample_of(connection, number) if position is None else [drawn_at(connection, number, position)]
    return list(map(blind, chosen))


def drawn_at(connection: sa.Connection, number: int, position: int) -> Drawn:
    if not 1 <= position <= (size := audit_row(connection, number).size):
        raise ActionRefused("audit.unknown_position", number=number, size=size)
    return sample_of(connection, number)[position - 1]


def take_next(connection: sa.Connection, number: int, reviewer: str, now: float) -> int | None:
    """Holds the first answer that has no ruling for this reviewer, and gives its position.

    When others hold all of those, it is one of theirs. After that come those that others left undecided.
    """
    audit_row(connection, number)
    unseen = [each for each in sample_of(connection, number) if reviewer not in each.rulings]
    waiting = [each for each in unseen if not each.is_settled]
    free = [each for each in waiting if each.held_by == reviewer or (each.held_until or 0) <= now]
    if free:
        this = audit_items.update().filter_by(audit_id=number, position=free[0].position)
        connection.execute(this.values(held_by=reviewer, held_until=now + HOLD_SECONDS))
    undecided = [each for each in unseen if each.passed is None and each.text_gone != "erased"]
    return next((each.position for each in free or waiting or undecided), None)


def rule(connection: sa.Connection, number: int, position: int, reviewer: str, ruling: str) -> None:
    """Replaces this reviewer's earlier ruling. It is not copied to MLflow, and no scorer learns from it."""
    drawn, passed = drawn_at(connection, number, position), RULINGS[ruling]
    if passed is not None and turns.load(connection, drawn.trace_id) is None:
        raise ActionRefused("audit.no_text")
    key = {"audit_id": number, "position": position, "reviewer": reviewer}
    values = {"passed": passed, "given_at": time.time()}
    insert = upsert(connection, audit_rulings).values(**key, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=list(key), set_=values))
