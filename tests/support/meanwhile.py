"""Makes a race happen: another process acts while this one is in the middle of something."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import sqlalchemy as sa

from tracejury.db.database import Database


@contextmanager
def meanwhile(db, words, act, times=1):
    """Just after a statement of `db` that has these words, `act` gets a database of its own.

    It fails if `act` is kept waiting. Yields what `act` has returned.
    """
    results = []

    def interrupt(_connection, _cursor, statement, *_):
        if words in statement and len(results) < times:
            results.append(thread.submit(act, other).result(timeout=10))

    with (
        closing(Database(db.url.render_as_string(hide_password=False))) as other,
        ThreadPoolExecutor(1) as thread,
    ):
        sa.event.listen(db.engine, "after_cursor_execute", interrupt)
        try:
            yield results
        finally:
            sa.event.remove(db.engine, "after_cursor_execute", interrupt)
    assert results, f"No statement had {words!r}"


@contextmanager
def before_writing(db, act):
    """Just before the next write transaction of `db`, when all that it will store has been read."""

    def write():
        del db.write
        act()
        return db.write()

    db.write = write
    yield
    assert "write" not in vars(db), "Nothing was written"
