"""Tags put straight into the record, and the breakdowns that come of them."""

from tests.support.record import DAY
from tracejury.db.queries import tags
from tracejury.db.tables.scoring import traces
from tracejury_reporter.tags.answers import Answers
from tracejury_reporter.tags.breakdown import break_down
from tracejury_reporter.tags.choosing import division_by


def tagged(record, ids, user=None, **given):
    """A value may be a function of the trace's number."""
    with record.db.write() as connection:
        for n, each in enumerate(ids):
            tags.save(connection, each, {name: v(n) if callable(v) else v for name, v in given.items()})
        if user:
            connection.execute(traces.update().where(traces.c.id.in_(ids)).values(user_hash=user))
    return ids


def broken_down(record, tag, first=DAY, last=DAY):
    period = (record.experiment.id, first, last)
    with record.db.read() as connection:
        answers = Answers.read(connection, *period, verdicts=True)
        return break_down(connection, *period, answers, division_by(answers, tag))


def by(record, tag, first=DAY):
    return broken_down(record, tag, first).as_json()["by"]
