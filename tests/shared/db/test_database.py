from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.support.servers import free_port
from tracejury.db.database import Database, DatabaseUnavailable
from tracejury.db.queries import experiments
from tracejury.db.tables import metadata
from tracejury.errors import BadInput
from tracejury.settings import load_settings
from tracejury.tracking.trace import Experiment


def test_the_migrations_build_the_schema_that_the_code_expects(db):
    with db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_newer_release_is_refused(db):
    with db.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(BadInput, match="newer tracejury"):
        Database.open(load_settings())


def test_nul_and_half_a_surrogate_pair_harm_neither_database(db):
    with db.write() as connection:
        experiments.remember(connection, Experiment("1", "a\0b\ud83d 주가 📈", 1, None))
        assert experiments.find(connection, "1").name == "a\ufffdb? 주가 📈"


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
