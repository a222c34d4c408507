"""Schema migrations. Every process runs them at start, so they take turns under a lock."""

import fcntl
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from tracejury.errors import BadInput, first_line

if TYPE_CHECKING:
    from tracejury.db.database import Database

_ADVISORY_LOCK = 0x7472_6163


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "tracejury.db:migrations")
    return config


def upgrade(database: "Database", revision: str = "head") -> None:
    try:
        with ExitStack() as stack:
            if database.is_sqlite:
                # Switching to WAL ignores the busy time-out, so SQLite's own lock is not enough.
                fcntl.flock(
                    stack.enter_context(Path(f"{database.url.database}.lock").open("a")), fcntl.LOCK_EX
                )
                with database.engine.connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            connection = stack.enter_context(database.write())
            if not database.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
            command.upgrade(alembic_config(connection), revision)
    except CommandError as error:
        raise BadInput(
            f"The database at {database.url} was written by a newer tracejury or by another program "
            f"({error}): upgrade tracejury, or give it a database of its own."
        ) from None
    except (OSError, sa.exc.DatabaseError) as error:
        cause = first_line(getattr(error, "orig", error))
        raise BadInput(f"The database at {database.url} cannot be opened: {cause}.") from None
