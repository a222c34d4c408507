"""The record: SQLite in the home, or PostgreSQL for a fleet."""

import asyncio
import fcntl
import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from tracejury.db import mask_key, migrations
from tracejury.db.tables.base import storable
from tracejury.errors import BadInput, TracejuryError, Unavailable, first_line
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury.threads import in_thread

P = ParamSpec("P")
T = TypeVar("T")
Insert = sqlite.Insert | postgresql.Insert

_MIGRATION_LOCK = 0x7472_6163
# No prepared statements: behind PgBouncer, one client would meet another's on the same connection.
_POSTGRES_OPTIONS = {"connect_timeout": 5, "prepare_threshold": None}
# What passes with time. For PostgreSQL: a lost connection, a deadlock, no room, a restart, I/O, a lock.
_PASSING_POSTGRES = ("08", "40", "53", "57", "58030", "55P03", "55006")
_PASSING_SQLITE = tuple(f"SQLITE_{each}" for each in ("BUSY", "LOCKED", "PROTOCOL", "FULL", "NOMEM", "IOERR"))


class DatabaseError(TracejuryError):
    """A statement cannot run: a table or column is missing, say, or the file is damaged or read-only."""


class DatabaseUnavailable(DatabaseError, Unavailable):
    """The cause passes with time, so the work waits."""


class Database:
    """Queries are plain functions of a connection. Async code runs them with `reading` and `writing`."""

    def __init__(self, url: str, patience: float = 0) -> None:
        """`patience` is how many seconds async calls wait for a database that is down."""
        self.url = _parse(url)
        self.patience = patience
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = sa.create_engine(
            self.url,
            pool_size=8,
            max_overflow=4,
            hide_parameters=True,  # users' text stays out of error messages
            json_serializer=_to_json,
            connect_args={"timeout": 60} if self.is_sqlite else _POSTGRES_OPTIONS,
        )
        # SQLite has one writer. Queueing on a lock is fair; its own busy handler sleeps and starves.
        self._writer: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _configure_sqlite)

    @classmethod
    def open(cls, settings: Settings, patience: float = 0, any_key: bool = False) -> "Database":
        """Connects, brings the schema up to date, and refuses a masking key that is not the database's."""
        url = settings.database_url.get_secret_value() if settings.database_url else None
        database = cls(url or f"sqlite:///{settings.state_dir() / 'tracejury.db'}", patience)
        database.upgrade()
        if not any_key:
            mask_key.require_own_key(database, settings)
        return database

    def upgrade(self, revision: str = "head") -> None:
        """Runs the migrations. Every process does at start, so they take turns under a lock."""
        try:
            with self._explaining(), ExitStack() as stack:
                if self.is_sqlite:
                    # Switching to WAL ignores the busy time-out, so SQLite's own lock is not enough.
                    fcntl.flock(
                        stack.enter_context(Path(f"{self.url.database}.lock").open("a")), fcntl.LOCK_EX
                    )
                    with self.engine.connect() as connection:
                        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                connection = stack.enter_context(self.write())
                if not self.is_sqlite:
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
                migrations.upgrade(connection, revision)
        except DatabaseUnavailable:
            raise
        except migrations.UnknownRevision as error:
            raise BadInput(
                f"The database at {self.url} was written by a newer tracejury or by another program "
                f"({error}): upgrade tracejury, or give it a database of its own."
            ) from None
        except DatabaseError as error:
            raise BadInput(str(error)) from None
        except (OSError, sa.exc.DatabaseError) as error:
            cause = first_line(getattr(error, "orig", error))
            raise BadInput(f"The database at {self.url} cannot be opened: {cause}.") from None

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction, committed on leaving the block."""
        # IMMEDIATE: a transaction that reads first could not wait for the write lock later.
        with self._writer, self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    async def reading(
        self, query: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._patiently(self.read, lambda connection: query(connection, *args, **kwargs))

    async def writing(
        self, change: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """`change` must be idempotent: a commit whose reply was lost is made again."""
        return await self._patiently(self.write, lambda connection: change(connection, *args, **kwargs))

    def close(self) -> None:
        self.engine.dispose()

    async def _patiently(
        self, begin: Callable[[], AbstractContextManager[sa.Connection]], call: Callable[[sa.Connection], T]
    ) -> T:
        def attempt() -> T:
            with begin() as connection:
                return call(connection)

        deadline = time.monotonic() + self.patience
        while True:
            try:
                return await in_thread(attempt)
            except DatabaseUnavailable:
                if time.monotonic() >= deadline:
                    raise
                await asyncio.sleep(0.5)

    @contextmanager
    def _transaction(self, sqlite_begin: str) -> Iterator[sa.Connection]:
        with self._explaining(), self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql(sqlite_begin)
            yield connection

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Turns the drivers' errors into ours."""
        try:
            yield
        except (sa.exc.IntegrityError, sa.exc.DataError):
            raise  # the fault of a row, not of the database
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            cause = first_line(getattr(error, "orig", error))
            sentence = f"The database at {self.url} cannot be used: {cause}"
            if _passes(error):
                raise DatabaseUnavailable(sentence) from error
            raise DatabaseError(
                f"{sentence}. Check that tracejury may write to it and that no other release or program has "
                "changed it; if it is damaged, restore a backup."
            ) from error


def masker_for(settings: Settings) -> Masker:
    """With the configured key, or the home's. One is generated only for a database that has had none."""
    if not settings.is_fleet and mask_key.key_at_hand(settings) is None:
        with closing(Database.open(settings)) as db:
            mask_key.refuse_new_key(db, settings)
    return Masker(settings.secret("mask_key"))


def adopt_key(settings: Settings) -> None:
    """Makes the key at hand the database's, or a new one if the home has none."""
    with closing(Database.open(settings, any_key=True)) as db, db.write() as connection:
        mask_key.record(connection, Masker(settings.secret("mask_key")))


def upsert(connection: sa.Connection, table: sa.Table) -> Insert:
    """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update` on either database."""
    return _insert(connection.dialect.name, table)


def overwriting(connection: sa.Connection, table: sa.Table, *columns: str) -> sa.Executable:
    """An insert that, where the primary key is taken, overwrites these columns."""
    return _overwriting(connection.dialect.name, table, columns)


@cache
def _overwriting(dialect: str, table: sa.Table, columns: tuple[str, ...]) -> sa.Executable:
    insert = _insert(dialect, table)
    newer = {name: insert.excluded[name] for name in columns}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=newer)


@cache  # with its `excluded`, which takes a millisecond to build
def _insert(dialect: str, table: sa.Table) -> Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def _to_json(value: Any) -> str:
    """JSON has no NaN or infinity, though a tool's reply may. They become null."""
    try:
        return storable(json.dumps(value, ensure_ascii=False, default=str, allow_nan=False))
    except ValueError:
        return _to_json(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None))


def _passes(error: sa.exc.DBAPIError | sa.exc.TimeoutError) -> bool:
    """Whether waiting can help. The drivers' classes do not say: SQLite's for a lock is also for a typo."""
    if isinstance(error, sa.exc.TimeoutError) or error.connection_invalidated:
        return True
    if isinstance(error.orig, sqlite3.Error):
        return getattr(error.orig, "sqlite_errorname", "").startswith(_PASSING_SQLITE)
    state = getattr(error.orig, "sqlstate", None)  # None if no server answered
    return state.startswith(_PASSING_POSTGRES) if state else isinstance(error, sa.exc.OperationalError)


def _parse(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise BadInput("TRACEJURY_DATABASE_URL must look like postgresql://user@host/name or sqlite:///file.")


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # we issue BEGIN ourselves
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")  # text that expires is overwritten
