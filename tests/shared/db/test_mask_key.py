import pytest

from tests.support.record import Record
from tests.support.traces import log_turn
from tracejury.db.database import Database, adopt_key, masker_for
from tracejury.db.tables.privacy import mask_keys
from tracejury.errors import BadInput
from tracejury.settings import load_settings

QUESTION = "Write to kim@corp.kr"


def as_0_1_0_left_it(db):
    with db.write() as connection:
        connection.execute(mask_keys.delete())


def test_another_key_is_refused_until_it_is_adopted(db):
    own, other = load_settings(), load_settings(mask_key="another key")
    with pytest.raises(BadInput, match=r"is not the one .* adopt-key"):
        Database.open(other)
    Database.open(own).close()
    adopt_key(other)
    Database.open(other).close()
    with pytest.raises(BadInput, match="is not the one"):
        Database.open(own)


@pytest.mark.parametrize("recorded", [True, False])
def test_a_lost_key_is_not_made_anew_and_reading_needs_none(sqlite, recorded):
    settings = load_settings()
    Record(sqlite).answer(masker_for(settings).text(QUESTION))
    if not recorded:
        as_0_1_0_left_it(sqlite)
    (settings.home / "mask_key").unlink()
    with pytest.raises(BadInput, match=r"is missing: put the file .* adopt-key"):
        masker_for(settings)
    Database.open(settings).close()
    assert not (settings.home / "mask_key").exists()
    adopt_key(settings)
    assert masker_for(settings)
    Database.open(settings).close()


def test_the_key_of_an_older_database_is_proved_by_its_tokens(db, store, experiment):
    own = load_settings()
    trace_id = log_turn(store, experiment, question=QUESTION)
    Record(db, experiment).answer(masker_for(own).text(QUESTION), ids=[trace_id])
    as_0_1_0_left_it(db)
    with pytest.raises(BadInput, match="is not the one"):
        Database.open(
            load_settings(mask_key="another key", home=own.home / "elsewhere", database_url=_url(db))
        )
    Database.open(own).close()


def test_without_mlflow_the_homes_own_key_outranks_a_variable(sqlite):
    Record(sqlite).answer(masker_for(load_settings()).text(QUESTION))
    as_0_1_0_left_it(sqlite)
    with pytest.raises(BadInput, match="TRACEJURY_MASK_KEY is not the one"):
        Database.open(load_settings(mask_key="another key"))


def _url(db):
    return db.url.render_as_string(hide_password=False)
