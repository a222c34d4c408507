"""Failures with causes put straight into the record, and the problems that come of them."""

import itertools

from tests.support.record import DAY
from tracejury.db.tables.scoring import verdicts
from tracejury_reporter.problems.decisions import Decisions
from tracejury_reporter.problems.listing import list_problems
from tracejury_reporter.problems.upkeep import update_problems

_times = itertools.count(1)


def restate(record, ids, scorer, **columns):
    """As scoring them again would."""
    these = verdicts.update().where(verdicts.c.trace_id.in_(ids), verdicts.c.scorer == scorer)
    record.write(lambda connection: connection.execute(these.values(scored_at=next(_times), **columns)))
    return ids


def tool_failures(record, *errors, tool="get_price", **options):
    ids = record.answers(len(errors), lambda n: f"Price of stock {n}?", tool_response_ok="failed", **options)
    for trace_id, error in zip(ids, errors, strict=True):
        calls = [{"tool": tool, "problem": each} for each in error.split("|")]
        restate(record, [trace_id], "tool_response_ok", details={"calls": calls})
    return ids


def listed(record, first=DAY, last=None, **options):
    update_problems(record.db, record.scope())
    return record.read(list_problems, record.scope(), first, last or first, **options)


def decide(record, action, *arguments):
    masker = record.scope().masker
    record.write(lambda connection: getattr(Decisions(connection, masker, "kim"), action)(*arguments))
