import io
import json
import tarfile
from datetime import UTC, date, datetime, timedelta

import pytest
import sqlalchemy as sa
import zstandard

from tracejury.db.backup import archive, restoring, saving
from tracejury.db.backup.restoring import restore
from tracejury.db.database import Database, masker_for
from tracejury.db.tables import metadata, scoring
from tracejury.db.tables.ledger import ledger
from tracejury.errors import BadInput
from tracejury.files import replacing
from tracejury.masking import Masker
from tracejury.messaging import work
from tracejury.settings import load_settings

KINDS = ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)]
ROWS = 3
TEXT = "삼성전자 'a' \"b\" \\ \r\n\u2028 💥 %s :name"


def value(column, row):
    """The first row leaves out what it may. In its own table, a row refers to the one after it."""
    if column.nullable and row == 0:
        return None
    for parent in (key.column for key in column.foreign_keys):
        return value(parent, min(row + 1, ROWS - 1) if parent.table is column.table else row)
    if isinstance(column.type, sa.JSON):
        return {"text": TEXT + "\0", "list": [row, 0.1, None, 2**70]} if row else []
    by_type = {
        str: f"{column.name} {row} {TEXT}",
        int: (2**40 if isinstance(column.type, sa.BigInteger) else 0) + row + 1,
        float: 1_790_000_000.1234567 + row,
        bool: row == 1,
        date: date(2026, 10, row + 1),
    }
    return by_type[getattr(column.type, "impl", column.type).python_type]


def fill(db, tables=None):
    with db.write() as connection:
        for table in tables or saving.stored_tables():
            made = [{column.name: value(column, row) for column in table.c} for row in range(ROWS)]
            connection.execute(table.insert().values(made))
    return db


def everything(db):
    """Marks on work are meant to change. A derived table has only to be filled again."""
    marks = {scoring.work.c[name] for name in ("lease", "leased_until", "published_at")}
    found = {}
    with db.read() as connection:
        for table in metadata.sorted_tables:
            columns = [each for each in table.c if each not in marks]
            query = sa.select(*columns, *(each.is_(None) for each in columns))
            rows = sorted(repr(tuple(row)) for row in connection.execute(query))
            found[table.name] = bool(rows) if table.info.get("derived") else rows
    return found


def backup(settings, folder, db=None, **options):
    fingerprint = Masker(settings.secret("mask_key")).fingerprint
    return saving.save(db or Database.open(settings), folder, fingerprint, **options)


def repack(file, change):
    """`change` edits the archive's entries, a dict of names and bytes."""
    with zstandard.open(file) as unpacked, tarfile.open(fileobj=unpacked, mode="r|") as tar:
        entries = {entry.name: tar.extractfile(entry).read() for entry in tar}
    change(entries)
    with zstandard.open(file, "wb") as packed, tarfile.open(fileobj=packed, mode="w|") as tar:
        for name, content in entries.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))


def by_hand(file, settings, revision, tables):
    with file.open("wb") as output, archive.writing(output) as writer:
        held = {name: writer.add_table(name, rows) for name, rows in tables.items()}
        key = Masker(settings.secret("mask_key")).fingerprint
        now = datetime.now(UTC)
        writer.finish(
            archive.Manifest(created_at=now, revision=revision, mask_key_fingerprint=key, tables=held)
        )
    return file


@pytest.fixture
def saved(place, tmp_path):
    settings = place()
    return backup(settings, tmp_path / "backups", fill(Database.open(settings))).file


@pytest.mark.parametrize("target", KINDS)
@pytest.mark.parametrize("source", KINDS)
def test_every_table_comes_back_as_it_was(place, tmp_path, source, target):
    old, new = place(source), place(target)
    before = fill(Database.open(old))
    # Each row is a part, so a reference crosses parts.
    file = backup(old, tmp_path / "backups", before, part_bytes=1).file
    assert restore(new, file).rows == ROWS * len(saving.stored_tables())
    after = Database.open(new)
    assert everything(after) == everything(before)
    with after.write() as connection:
        assert len(work.unpublished(connection, 10)) == ROWS
        assert set(connection.scalars(sa.select(scoring.work.c.lease))) == {None}
        row = {each.name: value(each, 1) for each in scoring.verdict_history.c if each.name != "id"}
        added = connection.execute(scoring.verdict_history.insert().values(row))
        assert added.inserted_primary_key[0] > value(scoring.verdict_history.c.id, ROWS - 1)
    with pytest.raises(sa.exc.IntegrityError, match="append-only"), after.write() as connection:
        connection.execute(ledger.delete())


@pytest.mark.parametrize("kind", KINDS)
def test_what_is_written_during_a_backup_is_not_half_in_it(place, tmp_path, monkeypatch, kind):
    settings, add_table = place(kind), archive.Writer.add_table
    db, busy = Database.open(settings), []

    def add_while_others_write(writer, name, rows):
        if not busy:
            busy.append(fill(db))
        return add_table(writer, name, rows)

    monkeypatch.setattr(archive.Writer, "add_table", add_while_others_write)
    assert backup(settings, tmp_path / "backups", db).manifest.rows == 0
    assert everything(db)["traces"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_database_in_use_is_replaced_only_when_asked_and_only_whole(place, tmp_path, kind):
    settings = place(kind)
    before = everything(fill(Database.open(settings)))
    experiment = {"id": "7", "name": "advisor"}
    orphan = {"trace_id": "tr-1", "question": "q", "answer": "a", "context": {}}
    good = by_hand(tmp_path / "good", settings, "0001", {"experiments": [experiment]})
    bad = by_hand(tmp_path / "bad", settings, "0001", {"experiments": [experiment], "turns": [orphan]})
    with pytest.raises(BadInput, match="not empty"):
        restore(settings, good)
    with pytest.raises(BadInput, match="Nothing was changed"):
        restore(settings, bad, replace=True)
    assert everything(Database.open(settings)) == before
    restore(settings, good, replace=True)
    assert [name for name, rows in everything(Database.open(settings)).items() if rows] == [
        "experiments",
        "mask_keys",
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_a_backup_of_the_first_schema_is_restored_and_migrated(place, tmp_path, monkeypatch, kind):
    old, new = place(), place(kind)
    first = Database(old.database_url.get_secret_value())
    first.upgrade("0001")
    schema = sa.MetaData()  # read from the database: later releases add columns too
    sa.event.listen(schema, "column_reflect", restoring._as_we_declare)
    schema.reflect(first.engine, only=lambda name, _: name != "alembic_version")
    tables = schema.sorted_tables
    fill(first, tables)
    with monkeypatch.context() as as_then:
        as_then.setattr(saving, "stored_tables", lambda: tables)
        file = backup(old, tmp_path / "backups", first).file
    assert restore(new, file).revision == "0001"
    first = Database.open(old)
    assert everything(Database(new.database_url.get_secret_value())) == everything(first)


@pytest.mark.postgres
def test_json_that_only_sqlite_takes_does_not_stop_a_move_to_postgresql(place, tmp_path):
    old, new = place(), place("postgres")
    with fill(Database.open(old)).write() as connection:
        connection.exec_driver_sql(
            "UPDATE turns SET context = ?", ('{"per": NaN, "word": "NaN"}',)
        )  # as 0.1.0
    restore(new, backup(old, tmp_path / "backups").file)
    with Database.open(new).read() as connection:
        assert connection.scalar(sa.select(scoring.turns.c.context)) == {"per": None, "word": "NaN"}


def test_damaged_foreign_and_newer_files_are_refused_by_name(place, saved, tmp_path):
    settings, whole, file = place(), saved.read_bytes(), tmp_path / "file"
    part = "tables/traces/000000.jsonl"

    def refused(cause):
        with pytest.raises(BadInput, match=cause):
            restore(settings, file)

    refused("cannot be read")
    for content in (b"", b"id,question\n", zstandard.compress(b"no tar" * 999), whole[: len(whole) // 2]):
        file.write_bytes(content)
        refused("damaged")
    for at in range(0, len(whole), len(whole) // 40):
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        refused("damaged|not a tracejury backup")
    for cause, change in {
        "traces does not match": lambda entries: entries.update({part: entries[part].replace(b"1", b"2")}),
        "table traces": lambda entries: entries.pop(part),
        "cut short": lambda entries: entries.pop("manifest.json"),
        "not a tracejury backup": lambda entries: entries.update({"../notes.txt": b"x"}),
    }.items():
        file.write_bytes(whole)
        repack(file, change)
        refused(cause)
    by_hand(file, settings, "9999", {})
    refused("newer tracejury")


def test_a_fresh_home_is_told_to_bring_the_key_and_is_given_none(saved, place):
    fresh = load_settings()
    with pytest.raises(BadInput, match=f"copy that file to {fresh.home}/mask_key"):
        restore(fresh, saved)
    assert not (fresh.home / "mask_key").exists()
    fresh.secret("mask_key")
    with pytest.raises(BadInput, match="another masking key"):
        restore(fresh, saved)
    assert restore(fresh, saved, other_key=True).rows
    Database.open(fresh).close()
    (fresh.home / "mask_key").write_text(place().secret("mask_key") + "\n")
    assert restore(fresh, saved, replace=True).rows
    with pytest.raises(BadInput, match="is not the one"):
        Database.open(load_settings(mask_key="another key"))


def test_a_killed_backups_draft_goes_with_the_next_backup_and_a_running_ones_stays(place, tmp_path):
    name = "tracejury-20990101T000000Z-0ther0.tar.zst"
    killed = tmp_path / f".{name}.k3_x9q2a"
    with replacing(tmp_path / name):
        killed.write_bytes(b"half")
        backup(place(), tmp_path)
        assert not killed.exists()
    assert (tmp_path / name).exists()


def test_only_its_own_files_past_14_days_go_and_only_after_a_backup_that_holds_data(
    place, tmp_path, monkeypatch
):
    settings, folder = place(), tmp_path / "backups"
    db = Database.open(settings)
    ending = backup(settings, folder, db).file.name.rpartition("-")[2]

    def aged(days, name="tracejury-{}-" + ending):
        path = folder / name.format(f"{datetime.now(UTC) - timedelta(days=days):%Y%m%dT%H%M%SZ}")
        path.touch()
        return path

    old = {aged(14.1)}
    kept = {aged(13.9), aged(99, "tracejury-{}-0ther0.tar.zst"), aged(99, "tracejury-{}-" + ending + ".keep")}
    assert backup(settings, folder, db).removed == []
    fill(db)
    there = set(folder.iterdir())

    def disk_full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(archive.Writer, "finish", disk_full)
        with pytest.raises(BadInput, match="No space left"):
            backup(settings, folder, db)
    assert set(folder.iterdir()) == there
    assert set(backup(settings, folder, db).removed) == old
    assert kept <= set(folder.iterdir())


def test_the_commands_move_a_home_and_the_file_is_private_and_holds_no_key(cli, tmp_path, monkeypatch):
    settings = load_settings()
    masker_for(settings)  # records the key's fingerprint, as any command that masks does
    before = everything(fill(Database.open(settings)))
    file = tmp_path / json.loads(cli("backup", "--json").stdout)["file"]
    assert (file.parent, file.stat().st_mode & 0o777) == (settings.home / "backups", 0o600)
    with zstandard.open(file) as unpacked:
        assert settings.secret("mask_key").encode() not in unpacked.read()
    monkeypatch.setenv("TRACEJURY_HOME", str(tmp_path / "new"))
    monkeypatch.setenv("TRACEJURY_MASK_KEY", settings.secret("mask_key"))
    assert "Restored" in cli("restore", file).stdout
    assert everything(Database.open(load_settings())) == before
