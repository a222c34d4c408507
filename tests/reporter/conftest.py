import pytest

from tests.support.record import Record


@pytest.fixture
def record(sqlite):
    return Record(sqlite)


@pytest.fixture
def either(db):
    """On SQLite and on PostgreSQL."""
    return Record(db)
