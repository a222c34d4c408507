"""What `doctor` asks about the stored data. Each check returns a level and a sentence."""

import time

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.states import State
from tracejury.db.tables.scoring import traces, work
from tracejury.settings import Settings
from tracejury_reporter.experiments import invariants

_STUCK_SECONDS = 3600


def check_database(settings: Settings) -> tuple[str, str]:
    return "ok", f"{Database.open(settings).url}, schema up to date"


def check_backlog(settings: Settings) -> tuple[str, str]:
    with Database.open(settings).read() as connection:
        count = sa.select(sa.func.count())
        stuck = connection.scalar(count.where(work.c.due_at < time.time() - _STUCK_SECONDS))
        failed = connection.scalar(count.where(traces.c.state == State.FAILED))
        pending = connection.scalar(count.where(traces.c.state.in_([State.PENDING, State.QUEUED])))
    if stuck:
        return "problem", f"{stuck} events have waited over an hour: is `tracejury serve` or `up` running?"
    if failed or pending:
        return "note", f"{failed} traces are set aside and {pending} pending: see `status`, then `retry`."
    return "ok", "nothing failed or pending"


def check_invariants(settings: Settings) -> tuple[str, str]:
    with Database.open(settings).read() as connection:
        broken = invariants.broken_lately(connection)
    if not broken:
        return "ok", f"all 0: {', '.join(invariants.MEANINGS.values())}"
    runs = [f"Run {name} has {invariants.in_words(counts)}." for name, counts in broken.items()]
    more = f" So do {len(runs) - 5} more." if runs[5:] else ""
    return "problem", f"{' '.join(runs[:5])}{more} Such numbers are in doubt: mend the cause, and run again."
