"""How every form of the desk is answered.

A post ends in a redirect, so reloading and going back send nothing. What it could not save is kept for its
reviewer, with the reason, and the next page shows both. A form carries a stamp of each field as it was shown,
which tells what the reviewer touched and what somebody else has changed since.
"""

import hashlib
import re
import time
from collections.abc import Callable, Collection, Mapping
from typing import Annotated
from urllib.parse import parse_qsl, urlencode

import sqlalchemy as sa
from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from tracejury.db.database import upsert
from tracejury.db.tables.reviews import unsaved_forms
from tracejury_reporter.review.refusals import ActionRefused, Interrupted
from tracejury_reporter.review.reviews import in_turn
from tracejury_reporter.web.page import Visit

_UNKNOWN = ("unknown_trace", "unknown_example", "audit.unknown", "audit.unknown_position")
_CONFLICTS = ("conflict", "outdated", "draft_changed", "stale_replay", "adopted_meanwhile", "example_gone")


async def fields_of(request: Request) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


Sent = Annotated[dict[str, str], Depends(fields_of)]


class Edits(BaseModel, frozen=True):
    """The fields that a reviewer touched, and the stamps of what they were shown."""

    typed: dict[str, str] = {}
    seen: dict[str, str] = {}
    refused: tuple[str, dict[str, str | int | None]] | None = None  # why they were not saved

    @classmethod
    def of(cls, sent: Mapping[str, str], is_editable: Callable[[str], bool]) -> "Edits":
        seen = dict(parse_qsl(sent.get("seen", "")))
        touched = (
            name for name, text in sent.items() if is_editable(name) and seen.get(name) != _stamp(text)
        )
        return cls(typed={name: sent[name] for name in touched}, seen=seen)

    @property
    def refusal(self) -> ActionRefused | None:
        return ActionRefused(self.refused[0], **self.refused[1]) if self.refused else None

    def is_stale(self, stored: Mapping[str, str]) -> bool:
        return any(self.seen.get(name, _stamp(text)) != _stamp(text) for name, text in stored.items())

    def without(self, names: Collection[str]) -> "Edits":
        return self.model_copy(
            update={"typed": {n: text for n, text in self.typed.items() if n not in names}}
        )

    def beyond(self, stored: Mapping[str, str]) -> "Edits":
        """Without what is stored just as it was typed."""
        return self.without(
            [n for n, text in self.typed.items() if _stamp(text) == _stamp(stored.get(n, ""))]
        )

    def stamps_over(self, stored: Mapping[str, str]) -> str:
        """For a new page. A typed field keeps its old stamp, so that it cannot overwrite unseen work."""
        kept = {name: self.seen[name] for name in self.typed if name in self.seen}
        return urlencode({name: _stamp(text) for name, text in stored.items()} | kept)


def _stamp(text: str) -> str:
    return hashlib.sha256(re.sub(r"\r\n?", "\n", text).strip().encode(errors="replace")).hexdigest()[:10]


def submit(
    page: Visit,
    sent: Mapping[str, str],
    subject: str,
    back: str,
    change: Callable[[sa.Connection], str],
    unsaved: Callable[[sa.Connection], Edits] = lambda _: Edits(),
) -> Response:
    """Goes to the address that `change` returns or, if it is refused, `back` with what stays `unsaved`."""
    try:
        if sent.get("interrupted"):
            raise Interrupted
        with in_turn(page.db) as connection:
            return RedirectResponse(change(connection), 303)
    except ActionRefused as refusal:
        if refusal.key in _UNKNOWN or (page.visitor and page.visitor.by == "bearer"):
            raise  # a script reads the status
        refused = {"refused": (refusal.key, refusal.values)}
    with page.db.write() as connection:
        keep(connection, page, subject, unsaved(connection).model_copy(update=refused))
    return RedirectResponse(f"{back}{'&' if '?' in back else '?'}refused=1", 303)


def keep(connection: sa.Connection, page: Visit, subject: str, edits: Edits) -> None:
    """In place of what was kept before."""
    key = {"subject": subject, "reviewer": page.reviewer}
    if edits.typed or edits.refused:
        values = {"content": edits.model_dump(), "kept_at": time.time()}
        insert = upsert(connection, unsaved_forms).values(**key, **values)
        connection.execute(insert.on_conflict_do_update(index_elements=list(key), set_=values))
    else:
        connection.execute(unsaved_forms.delete().filter_by(**key))


def kept(connection: sa.Connection, page: Visit, subject: str) -> Edits:
    """A refusal is told only on the page that the refused form led to."""
    query = sa.select(unsaved_forms.c.content).filter_by(subject=subject, reviewer=page.reviewer)
    edits = Edits(**connection.scalar(query) or {})
    return edits if "refused" in page.request.query_params else edits.model_copy(update={"refused": None})


def status_of(refusal: ActionRefused | None) -> int:
    if refusal is None:
        return 200
    return 404 if refusal.key in _UNKNOWN else 409 if refusal.key in _CONFLICTS else 422
