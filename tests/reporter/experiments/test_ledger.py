from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from tracejury.db.tables.ledger import ledger
from tracejury.errors import BadInput
from tracejury_reporter.experiments.ledger import append, entries


@pytest.fixture
def made(lab_on_each):
    lab_on_each.add("a", "00")
    lab_on_each.add("b", "01")
    return lab_on_each.compare()


def test_the_same_comparison_is_entered_once_and_a_later_entry_supersedes(lab_on_each, made):
    write = lab_on_each.write
    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(lambda name: write(append, made, name, "it helps").is_new, "wxyz")) == 1
    assert not write(append, made, "x").is_new
    assert [write(append, made, "x", "it was noise", 1).is_new for _ in range(2)] == [True, False]
    told = [(each.id, each.hypothesis, each.supersedes, each.superseded_by) for each in write(entries)]
    assert told == [(1, "it helps", None, 2), (2, "it was noise", 1, None)]
    for number, message in ((1, "already superseded by entry 2"), (10**12, "no entry")):
        with pytest.raises(BadInput, match=message):
            write(append, made, "x", "a third thought", number)


def test_the_database_itself_keeps_entries_as_they_are(lab_on_each, made):
    lab = lab_on_each
    kept = lab.write(append, made, "x").entry
    changes = [ledger.update().values(decision="promoted"), ledger.delete()]
    for change in changes + [sa.text("TRUNCATE ledger")] * (not lab.db.is_sqlite):
        with pytest.raises(sa.exc.IntegrityError, match="append-only"):
            lab.execute(change)
    if lab.db.is_sqlite:
        forged = {each.name: getattr(kept, each.name) for each in ledger.c} | {"decision": "promoted"}
        lab.execute(ledger.insert().prefix_with("OR REPLACE").values(forged))
    assert lab.write(entries) == [kept]
