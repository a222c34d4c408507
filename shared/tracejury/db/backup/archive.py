"""The file: a tar.zst of `tables/<name>/<part>.jsonl`, a row to a line, and last `manifest.json`.

A tar entry states its size first, so a table goes in parts that fit in memory. Every later release must
read this layout.
"""

import hashlib
import io
import json
import re
import tarfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from typing import IO, Any

import zstandard
from pydantic import BaseModel

PART_BYTES = 4_000_000
_MANIFEST = "manifest.json"
_PART = re.compile(r"tables/(\w+)/\d+\.jsonl")


class Contents(BaseModel):
    rows: int
    sha256: str  # of the table's parts, joined


class Manifest(BaseModel):
    created_at: datetime
    revision: str  # of the schema
    mask_key_fingerprint: str
    tables: dict[str, Contents]

    @property
    def rows(self) -> int:
        return sum(each.rows for each in self.tables.values())


class Unreadable(Exception):
    """The message completes "The file ..."."""


class Writer:
    def __init__(self, tar: tarfile.TarFile, part_bytes: int) -> None:
        self._tar, self._part_bytes = tar, part_bytes

    def add_table(self, name: str, rows: Iterable[Mapping[Any, Any]]) -> Contents:
        checksum, count, parts, part = hashlib.sha256(), 0, 0, bytearray()
        for row in rows:
            line = json.dumps(dict(row), ensure_ascii=False, default=date.isoformat).encode() + b"\n"
            checksum.update(line)
            count += 1
            part += line
            if len(part) >= self._part_bytes:
                self._add(f"tables/{name}/{parts:06}.jsonl", part)
                parts, part = parts + 1, bytearray()
        if part:
            self._add(f"tables/{name}/{parts:06}.jsonl", part)
        return Contents(rows=count, sha256=checksum.hexdigest())

    def finish(self, manifest: Manifest) -> None:
        self._add(_MANIFEST, manifest.model_dump_json(indent=2).encode())

    def _add(self, name: str, content: bytes | bytearray) -> None:
        entry = tarfile.TarInfo(name)
        entry.size, entry.mode, entry.mtime = len(content), 0o600, int(time.time())
        self._tar.addfile(entry, io.BytesIO(content))


@contextmanager
def writing(file: IO[bytes], part_bytes: int = PART_BYTES) -> Iterator[Writer]:
    with (
        zstandard.ZstdCompressor(write_checksum=True).stream_writer(file, closefd=False) as packed,
        tarfile.open(fileobj=packed, mode="w|") as tar,
    ):
        yield Writer(tar, part_bytes)


def verify(file: IO[bytes]) -> Manifest:
    """Reads the whole file, and returns its manifest if all that it lists is there, unchanged."""
    checksums: dict[str, Any] = defaultdict(hashlib.sha256)
    counts: Counter[str] = Counter()
    manifest = None
    try:
        for table, content in _entries(file):
            if table is None:
                manifest = Manifest.model_validate_json(content.read(PART_BYTES))
                continue
            while block := content.read(PART_BYTES):
                checksums[table].update(block)
                counts[table] += block.count(b"\n")
    except (zstandard.ZstdError, tarfile.TarError, ValueError):
        manifest = None
    if manifest is None:
        raise Unreadable("is damaged or cut short" if counts else "is not a tracejury backup, or is damaged")
    for name in sorted({*manifest.tables, *counts}):
        found = Contents(rows=counts[name], sha256=checksums[name].hexdigest())
        if manifest.tables.get(name) != found:
            raise Unreadable(f"is damaged: the table {name} does not match its checksum")
    return manifest


def parts(file: IO[bytes]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Rows with their table's name, parents' tables first. Call `verify` before."""
    for table, content in _entries(file):
        if table:
            yield table, [json.loads(line) for line in content]


def _entries(file: IO[bytes]) -> Iterator[tuple[str | None, IO[bytes]]]:
    """The table is None for the manifest. Nothing is unpacked to disk."""
    file.seek(0)
    with (
        zstandard.ZstdDecompressor().stream_reader(file, closefd=False) as unpacked,
        tarfile.open(fileobj=unpacked, mode="r|") as tar,
    ):
        for entry in tar:
            part = _PART.fullmatch(entry.name)
            content = tar.extractfile(entry) if entry.isfile() else None
            if content is None or not (part or entry.name == _MANIFEST):
                raise Unreadable("is not a tracejury backup")
            yield part[1] if part else None, content
        unpacked.read(PART_BYTES)  # reaching the end checks zstd's own sum, which covers the manifest
