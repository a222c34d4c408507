"""Puts a backup into a database: schema, rows and migrations in one transaction."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from typing import IO, Any

import sqlalchemy as sa

from tracejury.db import mask_key, migrations
from tracejury.db.backup import archive
from tracejury.db.backup.archive import Manifest
from tracejury.db.backup.saving import stored_tables
from tracejury.db.database import Database
from tracejury.db.tables import metadata
from tracejury.db.tables.base import Json
from tracejury.db.tables.scoring import work
from tracejury.errors import BadInput, first_line
from tracejury.masking import Masker
from tracejury.settings import Settings

_TRIGGER_FUNCTIONS = sa.text(
    "SELECT DISTINCT tgfoid::regprocedure::text FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid"
    " JOIN pg_proc p ON p.oid = tgfoid AND p.pronamespace = c.relnamespace"
    " WHERE NOT tgisinternal AND pg_table_is_visible(c.oid) AND c.relname = ANY(:tables)"
)


def restore(settings: Settings, path: Path, replace: bool = False, other_key: bool = False) -> Manifest:
    try:
        with path.open("rb") as file:
            manifest = archive.verify(file)
            if not other_key:
                _require_key(settings, manifest)
            with closing(Database.open(settings, any_key=True)) as db:
                _restore(db, file, manifest, replace, Masker(settings.secret("mask_key")))
    except OSError as error:
        raise BadInput(
            f"{path} cannot be read ({error.strerror}): name a file that `backup` wrote."
        ) from None
    except archive.Unreadable as fault:
        raise BadInput(f"{path} {fault}. Nothing was changed.") from None
    return manifest


def _require_key(settings: Settings, manifest: Manifest) -> None:
    kept = settings.home / "mask_key"
    # Asking a fresh home for its key would generate one, just where the old one has to go.
    key = mask_key.key_at_hand(settings)
    if key and Masker(key).fingerprint == manifest.mask_key_fingerprint:
        return
    state = "was made with another masking key" if key else "needs its masking key, and none is set here"
    by_file = "" if settings.is_fleet or settings.mask_key else f", or copy that file to {kept}"
    raise BadInput(
        f"The backup {state}; with a new key, one user's thumbs could count twice. Set TRACEJURY_MASK_KEY "
        f"to the old key (a local home has it in its file mask_key){by_file}. "
        "If the key is lost, add --other-key."
    )


def _restore(db: Database, file: IO[bytes], manifest: Manifest, replace: bool, masker: Masker) -> None:
    try:
        with db.write() as connection:
            if manifest.revision not in migrations.REVISIONS:
                raise archive.Unreadable("was written by a newer tracejury: upgrade, then restore it")
            if not db.is_sqlite:  # nothing may arrive between finding it empty and dropping it
                connection.exec_driver_sql(f"LOCK TABLE {', '.join(_quoted(connection))}")
            if not replace and any(
                connection.scalar(sa.select(t.select().exists())) for t in stored_tables()
            ):
                raise BadInput(
                    f"The database at {db.url} is not empty: restore into a new one, "
                    "or add --replace to discard all that it holds."
                )
            _drop_schema(connection)
            migrations.upgrade(connection, manifest.revision)
            _load(connection, file, manifest)
            migrations.upgrade(connection)
            mask_key.record(connection, masker)
            # The processes and the messages that these marks stood for are gone.
            connection.execute(work.update().values(lease=None, leased_until=0, published_at=None))
    except sa.exc.StatementError as error:
        cause = first_line(error.orig or error)
        raise archive.Unreadable(f"holds rows that this database refuses ({cause})") from None


def _quoted(connection: sa.Connection) -> list[str]:
    """Our tables, children first."""
    preparer = connection.dialect.identifier_preparer
    return [preparer.format_table(table) for table in reversed(metadata.sorted_tables)]


def _drop_schema(connection: sa.Connection) -> None:
    """Deleting rows would not do: some tables refuse it, and an older backup needs its own schema."""
    run, tables = connection.exec_driver_sql, [*_quoted(connection), "alembic_version"]
    if connection.dialect.name == "sqlite":
        found = run("SELECT type, name FROM sqlite_master WHERE type IN ('view', 'trigger')").all()
        for kind, name in found:
            run(f"DROP {kind} IF EXISTS {connection.dialect.identifier_preparer.quote(name)}")
        for table in tables:
            run(f"DROP TABLE {table}")
        return
    functions = connection.scalars(_TRIGGER_FUNCTIONS, {"tables": list(metadata.tables)}).all()
    run(f"DROP TABLE {', '.join(tables)} CASCADE")  # views go with their tables
    for function in functions:
        run(f"DROP FUNCTION {function}")


def _load(connection: sa.Connection, file: IO[bytes], manifest: Manifest) -> None:
    # Read from the database, because the code describes only the newest schema.
    schema = sa.MetaData()
    sa.event.listen(schema, "column_reflect", _as_we_declare)
    schema.reflect(connection, only=lambda name, _: name in manifest.tables)
    with _references_checked_last(connection, schema):
        for name, rows in archive.parts(file):
            table = schema.tables.get(name)
            if table is None or not rows[0].keys() <= set(table.c.keys()):
                raise archive.Unreadable(
                    f"has a table {name} that this release cannot read: upgrade tracejury"
                )
            connection.execute(table.insert(), _typed(table, rows))
    if connection.dialect.name != "sqlite":
        for table in (schema.tables[name] for name, held in manifest.tables.items() if held.rows):
            if (column := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
                connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(column))))


def _as_we_declare(_inspector: object, _table: object, column: dict[str, Any]) -> None:
    if isinstance(column["type"], sa.JSON):
        column["type"] = Json  # None is NULL, not JSON's null


def _typed(table: sa.Table, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    for column in table.c:
        for row in (each for each in rows if each.get(column.name) is not None):
            if isinstance(column.type, sa.Date):
                row[column.name] = date.fromisoformat(row[column.name])
    return rows


@contextmanager
def _references_checked_last(connection: sa.Connection, schema: sa.MetaData) -> Iterator[None]:
    """A row may refer to one of its own table that comes later."""
    run, quote = connection.exec_driver_sql, connection.dialect.identifier_preparer.quote
    if connection.dialect.name == "sqlite":
        run("PRAGMA defer_foreign_keys = ON")
        yield
        if broken := run("PRAGMA foreign_key_check").first():
            raise archive.Unreadable(f"is damaged: a row of {broken[0]} refers to one that is missing")
        return
    alterations = [
        f"ALTER TABLE {quote(table.name)} ALTER CONSTRAINT {quote(str(key.name))}"
        for table in schema.tables.values()
        for key in table.foreign_key_constraints
        if key.referred_table is table and not key.deferrable
    ]
    for alter in alterations:
        run(f"{alter} DEFERRABLE INITIALLY DEFERRED")
    yield
    run("SET CONSTRAINTS ALL IMMEDIATE")
    for alter in alterations:
        run(f"{alter} NOT DEFERRABLE")
