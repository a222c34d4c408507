import pytest

from tracejury.db.database import Database
from tracejury.settings import load_settings


@pytest.fixture
def place(request, tmp_path):
    """Makes the settings of another new database, by its kind."""
    made = []

    def new(kind="sqlite"):
        made.append(kind)
        if kind == "sqlite":
            url = f"sqlite:///{tmp_path}/{len(made)}.db"
        else:
            url = request.getfixturevalue("postgres_url" if made.count(kind) == 1 else "second_postgres_url")
        return load_settings(database_url=url, mask_key="a key for tests, long enough to be one")

    return new


@pytest.fixture
def second_postgres_url(postgres_url):
    server = Database(postgres_url)
    name = f"{server.url.database}_2"
    with server.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield server.url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    server.close()
