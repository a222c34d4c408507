"""Writes a backup while services go on writing, and removes old ones."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO

import sqlalchemy as sa

from tracejury.db.backup import archive
from tracejury.db.backup.archive import Manifest
from tracejury.db.database import Database
from tracejury.db.tables import metadata
from tracejury.errors import BadInput
from tracejury.files import remove_abandoned, replacing

KEEP_DAYS = 14
_STAMP = "%Y%m%dT%H%M%SZ"
_ROWS_AT_ONCE = 100


@dataclass(frozen=True)
class Saved:
    file: Path
    manifest: Manifest
    removed: list[Path]


def stored_tables() -> list[sa.Table]:
    """Parents first. A derived table is made again from the others."""
    return [table for table in metadata.sorted_tables if not table.info.get("derived")]


def save(db: Database, folder: Path, fingerprint: str, part_bytes: int = archive.PART_BYTES) -> Saved:
    now = datetime.now(UTC)
    # In the name, so that databases which share a folder never remove each other's files.
    source = hashlib.sha256(f"{db.url.host} {db.url.port} {db.url.database}".encode()).hexdigest()[:6]
    target = folder / f"tracejury-{now:{_STAMP}}-{source}.tar.zst"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        remove_abandoned(folder, ".tracejury-*.tar.zst.*")  # first: they may be what fills the disk
        with replacing(target, mode=0o600) as file:
            manifest = _write(db, file, now, fingerprint, part_bytes)
        _sync(folder)
    except OSError as error:
        raise BadInput(
            f"The backup cannot be written to {folder} ({error.strerror}): "
            "make room there, or name another folder with --to."
        ) from None
    # A database that was lost comes back empty. Its backups must not push out those that can save it.
    removed = _prune(folder, source, now - timedelta(days=KEEP_DAYS)) if manifest.rows else []
    return Saved(target, manifest, removed)


def _write(db: Database, file: IO[bytes], now: datetime, fingerprint: str, part_bytes: int) -> Manifest:
    with db.read() as connection, archive.writing(file, part_bytes) as writer:
        if not db.is_sqlite:  # where any transaction is a snapshot
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
        tables = {}
        for table in stored_tables():
            with connection.execute(table.select().execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
                tables[table.name] = writer.add_table(table.name, rows.mappings())
        manifest = Manifest(
            created_at=now, revision=revision, mask_key_fingerprint=fingerprint, tables=tables
        )
        writer.finish(manifest)
    return manifest


def _sync(folder: Path) -> None:
    """The new name must be on disk before old files go."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _prune(folder: Path, source: str, oldest: datetime) -> list[Path]:
    """By the time in the name, which copying does not change."""
    name = rf"tracejury-(\d{{8}}T\d{{6}}Z)-{source}\.tar\.zst"
    removed = []
    for path in sorted(folder.iterdir()):
        ours = re.fullmatch(name, path.name)
        if ours and ours[1] < f"{oldest:{_STAMP}}":
            with suppress(OSError):  # storage that forbids deletion does not fail the backup
                path.unlink()
                removed.append(path)
    return removed
