import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from tests.support.servers import free_port
from tracejury.db import migrations
from tracejury.db.database import Database, DatabaseError, DatabaseUnavailable
from tracejury.db.queries import experiments
from tracejury.db.tables import metadata
from tracejury.db.tables.judge import judge_replies
from tracejury.errors import BadInput, Unavailable
from tracejury.settings import load_settings
from tracejury.tracking.trace import Experiment


def test_the_migrations_build_the_schema_that_the_code_expects(db):
    with db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_the_migrations_files_are_named_after_their_revisions_in_order():
    chain = ScriptDirectory(migrations.__path__[0]).walk_revisions()
    assert [each.revision for each in chain][::-1] == migrations.REVISIONS


def test_a_database_from_a_newer_release_is_refused(db):
    with db.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(BadInput, match="newer tracejury"):
        Database.open(load_settings())


def test_nul_and_half_a_surrogate_pair_harm_neither_database(db):
    with db.write() as connection:
        experiments.remember(connection, Experiment("1", "a\0b\ud83d 주가 📈", 1, None))
        assert experiments.find(connection, "1").name == "a\ufffdb? 주가 📈"


def test_numbers_that_json_lacks_are_stored_as_null_on_either_database(db):
    reply = {"per": math.nan, "range": [-math.inf, 1.5, math.inf], "word": "NaN 없음"}
    with db.write() as connection:
        connection.execute(judge_replies.insert().values(key="k", reply=reply, created_at=0))
        stored = connection.scalar(sa.select(judge_replies.c.reply))
    assert stored == {"per": None, "range": [None, 1.5, None], "word": "NaN 없음"}


def test_one_database_does_not_mix_two_mlflow_servers(db):
    with db.write() as connection:
        experiments.remember(connection, Experiment("1", "agent", 111, None))
    with pytest.raises(BadInput, match="another MLflow server"), db.write() as connection:
        experiments.remember(connection, Experiment("1", "agent", 222, None))


def test_writers_in_separate_processes_do_not_lose_updates(sqlite):
    with sqlite.write() as connection:
        connection.exec_driver_sql("CREATE TABLE counter AS SELECT 0 AS n")

    def count(database):
        for _ in range(20):
            with database.write() as connection:
                seen = connection.exec_driver_sql("SELECT n FROM counter").scalar()
                connection.exec_driver_sql(f"UPDATE counter SET n = {seen + 1}")

    with ThreadPoolExecutor() as pool:
        list(pool.map(count, [Database(str(sqlite.url)) for _ in range(3)]))
    with sqlite.read() as connection:
        assert connection.exec_driver_sql("SELECT n FROM counter").scalar() == 60


def test_an_unreachable_database_is_named_without_its_password():
    url = f"postgresql://user:hunter2@127.0.0.1:{free_port()}/name"
    with pytest.raises(DatabaseUnavailable, match=r"127\.0\.0\.1.*refused") as raised:
        Database.open(load_settings(database_url=url))
    assert "hunter2" not in str(raised.value)


def run(connection, *statements):
    for each in statements:
        connection.exec_driver_sql(each)


@pytest.mark.parametrize(
    "damage", ["ALTER TABLE experiments DROP COLUMN ui_url", "ALTER TABLE experiments RENAME TO x"]
)
async def test_a_missing_column_or_table_fails_at_once_however_patient_the_caller(db, damage):
    await db.writing(run, damage)
    db.patience = 10_000
    with pytest.raises(DatabaseError, match=r"(ui_url|experiments).*restore a backup") as raised:
        await db.reading(experiments.known)
    assert not isinstance(raised.value, Unavailable)


async def test_a_database_that_may_only_be_read_is_no_outage(db):
    read_only = "PRAGMA query_only = ON" if db.is_sqlite else "SET TRANSACTION READ ONLY"
    with pytest.raises(DatabaseError, match=r"read-?only") as raised, db.write() as connection:
        run(connection, read_only, "DELETE FROM work")
    assert not isinstance(raised.value, Unavailable)


def test_a_damaged_file_is_no_outage_in_use_or_on_opening(sqlite):
    sqlite.close()
    file = Path(sqlite.url.database)
    file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"x"))
    with pytest.raises(DatabaseError, match="malformed") as raised, sqlite.read() as connection:
        experiments.known(connection)
    assert not isinstance(raised.value, Unavailable)
    with pytest.raises(BadInput, match=r"malformed.*restore a backup"):
        Database.open(load_settings())


def test_a_lock_is_an_outage(db):
    other = Database(db.url.render_as_string(hide_password=False))
    impatient = "PRAGMA busy_timeout = 1" if db.is_sqlite else "SET lock_timeout = 1"
    with other.write() as holder:
        run(holder, "DELETE FROM work" if db.is_sqlite else "LOCK TABLE work")
        with pytest.raises(DatabaseUnavailable, match="lock"), db.read() as connection:
            run(connection, impatient, "DELETE FROM work")
    other.close()


def test_a_full_disk_is_an_outage(sqlite):
    with pytest.raises(DatabaseUnavailable, match="full"), sqlite.write() as connection:
        run(connection, "PRAGMA max_page_count = 1", "CREATE TABLE big AS SELECT zeroblob(1000000)")


@pytest.mark.postgres
@pytest.mark.parametrize(
    "state", ["deadlock_detected", "disk_full", "cannot_connect_now", "serialization_failure"]
)
def test_what_passes_on_postgresql_is_an_outage(postgres_url, state):
    with pytest.raises(DatabaseUnavailable), Database(postgres_url).write() as connection:
        run(connection, f"DO $$ BEGIN RAISE {state}; END $$")


@pytest.mark.postgres
async def test_a_lost_connection_is_waited_for(postgres_url):
    statements = ["SELECT 1", "SELECT pg_terminate_backend(pg_backend_pid())"]
    await Database(postgres_url, patience=30).writing(lambda connection: run(connection, statements.pop()))
    assert statements == []
