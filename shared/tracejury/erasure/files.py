"""Text that was removed from SQLite's tables may still be in its files."""

import sqlite3
from contextlib import closing

from tracejury.db.database import Database


def empty_log(db: Database) -> bool:
    """Empties the write-ahead log, which has pages as they were. False if a long reader still needs it."""
    return _run(db, seconds=5)


def rewrite(db: Database) -> bool:
    """Also drops the free pages, which earlier releases did not overwrite. Writers wait meanwhile."""
    return _run(db, "VACUUM", seconds=30)


def _run(db: Database, *statements: str, seconds: float) -> bool:
    if not db.is_sqlite:
        return True
    try:
        with closing(sqlite3.connect(str(db.url.database), seconds, isolation_level=None)) as connection:
            for each in statements:
                connection.execute(each)
            return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.OperationalError:  # locked, or no room for the copy
        return False
