"""The record: SQLite in the home, or PostgreSQL for a fleet."""

import asyncio
import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from tracejury.db.tables.base import storable
from tracejury.errors import BadInput, Unavailable, first_line
from tracejury.settings import Settings
from tracejury.threads import in_thread

P = ParamSpec("P")
T = TypeVar("T")


class DatabaseUnavailable(Unavailable):
    pass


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
            json_serializer=lambda value: storable(json.dumps(value, ensure_ascii=False, default=str)),
            connect_args={"timeout": 60} if self.is_sqlite else {"connect_timeout": 5},
        )
        # SQLite has one writer. Queueing on a lock is fair; its own busy handler sleeps and starves.
        self._writer: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _configure_sqlite)

    @classmethod
    def open(cls, settings: Settings, patience: float = 0) -> "Database":
        """Connects, and brings the schema up to date."""
        from tracejury.db.migrations import upgrade

        url = settings.database_url.get_secret_value() if settings.database_url else None
        database = cls(url or f"sqlite:///{settings.state_dir() / 'tracejury.db'}", patience)
        upgrade(database)
        return database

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
        try:
            with self.engine.begin() as connection:
                if self.is_sqlite:
                    connection.exec_driver_sql(sqlite_begin)
                yield connection
        except (sa.exc.OperationalError, sa.exc.TimeoutError) as error:
            cause = first_line(getattr(error, "orig", error))
            raise DatabaseUnavailable(f"The database at {self.url} cannot be used: {cause}") from error


def upsert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update` on either database."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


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
