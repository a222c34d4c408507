"""Keeps a later reading of MLflow from bringing back a reason or a user that was forgotten."""

from dataclasses import replace

import sqlalchemy as sa

from tracejury.erasure import ERASED, marks
from tracejury.erasure.marks import Kind, Subject
from tracejury.tracking.trace import TraceInfo
from tracejury_feedback.statements import Statement


def as_kept(connection: sa.Connection, info: TraceInfo, statements: list[Statement]) -> list[Statement]:
    """A forgotten user keeps one pseudonym on every answer from before then, and so one thumb."""
    users = {marks.pseudonym(each.user) for each in statements}
    subject = Subject(info.id, info.experiment_id or "", info.started_ms)
    marked = marks.holding(
        connection, subject, [(Kind.TRACE, info.id), *((Kind.USER, each) for each in users)]
    )

    def kept(statement: Statement) -> Statement:
        user = marks.pseudonym(statement.user)
        if (Kind.USER, user) in marked:
            return replace(statement, user=user, reason=statement.reason and ERASED)
        return (
            replace(statement, reason=statement.reason and ERASED)
            if (Kind.TRACE, info.id) in marked
            else statement
        )

    return [kept(each) for each in statements]
