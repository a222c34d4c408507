"""What became of the item that was decided just before this page.

The address only names the item. The rest is read afresh, so it is still true after a reload or Back.
"""

from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from tracejury_reporter.review.item import Item
from tracejury_reporter.review.queue import Filters, queue
from tracejury_reporter.review.reviews import ReviewStatus
from tracejury_reporter.web import forms
from tracejury_reporter.web.page import Visit


class Outcome(NamedTuple):
    item: Item
    alike: int  # failed answers that left the queue with it
    unsaved: bool


def outcome(connection: sa.Connection, page: Visit, filters: Filters) -> Outcome | None:
    if not (trace_id := page.request.query_params.get("decided")):
        return None
    item, alike = page.item(connection, trace_id), 0
    if item.entry.status == ReviewStatus.TURNED_DOWN:
        waiting = queue(connection, item.scope, replace(filters, status=ReviewStatus.OPEN))
        alike = waiting.left_out_for(item.entry.question)
    return Outcome(item, alike, bool(forms.kept(connection, page, trace_id).typed))
