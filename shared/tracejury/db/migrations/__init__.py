"""Schema migrations, run on the caller's connection and in its transaction."""

from pathlib import Path

import sqlalchemy as sa

# A migration's file is named after its revision.
REVISIONS = sorted(each.name.partition("_")[0] for each in Path(__file__).with_name("versions").glob("*.py"))


class UnknownRevision(Exception):
    pass


def upgrade(connection: sa.Connection, revision: str = "head") -> None:
    stored: set[str] = set()
    if sa.inspect(connection).has_table("alembic_version"):
        stored = set(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalars())
    if unknown := stored.difference(REVISIONS):
        raise UnknownRevision(f"its schema is {min(unknown)!r}")
    if stored == {REVISIONS[-1]}:
        return  # as at nearly every start, which then need not load Alembic
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "tracejury.db:migrations")
    command.upgrade(config, revision)
