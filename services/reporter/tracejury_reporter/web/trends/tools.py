"""Each tool's calls and failures, day by day."""

from collections import defaultdict
from datetime import date
from typing import NamedTuple

import sqlalchemy as sa
from fastapi import APIRouter, Response

from tracejury.db.tables.problems import problem_answers, problems
from tracejury_reporter.problems.listing import HEAD
from tracejury_reporter.trends.drops import Of, Subject
from tracejury_reporter.trends.figures import ToolUse
from tracejury_reporter.trends.period import Period, period
from tracejury_reporter.trends.selection import Selection, Stream
from tracejury_reporter.web.page import Page
from tracejury_reporter.web.trends.window import Length, TraceWindow, Window

DAYS, LISTED = 14, 100
_PROBLEMS = 3  # of one tool
router = APIRouter()


class Row(NamedTuple):
    name: str
    total: ToolUse
    days: list[tuple[date, ToolUse | None, bool]]  # each with whether it is worse beyond chance
    problems: list[int]  # their ids, the commonest first


class _Fortnight(Window):
    """More days would not fit side by side."""

    lengths = (7, DAYS)


@router.get("/tools")
def tools_by_day(page: Page, asked: TraceWindow, days: Length = DAYS) -> Response:
    window = _Fortnight(page, min(days, DAYS), asked.last, asked.fixed, asked.stream)
    with page.db.read() as connection:
        counted = period(connection, window.selection)
        filed = _problems_by_tool(connection, window.selection) if window.stream == Stream.PRODUCTION else {}
    rows = [_row(counted, name, filed.get(name, [])) for name in counted.tools]
    rows.sort(key=lambda row: [not is_bad for _, _, is_bad in reversed(row.days)])  # the latest trouble first
    return page.render("trends/tools.html", window=window, rows=rows[:LISTED], more=len(rows[LISTED:]))


def _row(counted: Period, name: str, filed: list[int]) -> Row:
    dropped = counted.drops.get(Subject(Of.TOOL, name), {})
    days = [(day, counted.figures[n].tools.get(name), n in dropped) for n, day in enumerate(counted.days)]
    return Row(name, counted.tools[name], days, filed[:_PROBLEMS])


def _problems_by_tool(connection: sa.Connection, selection: Selection) -> dict[str, list[int]]:
    filed = problem_answers.c
    query = sa.select(problems.c.origin, HEAD).join_from(problem_answers, problems)
    query = query.where(
        filed.experiment_id == selection.experiment_id,
        filed.day.between(selection.first, selection.last),
        problems.c.kind == "tool",
    )
    found = defaultdict(list)
    for tool, problem_id in connection.execute(
        query.group_by(problems.c.origin, HEAD).order_by(sa.func.count().desc(), HEAD)
    ):
        found[tool].append(problem_id)
    return found
