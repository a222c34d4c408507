"""Importing, listing, comparing and exporting the versions of golden sets."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tracejury.db.database import Database
from tracejury.db.queries import golden
from tracejury.errors import BadInput
from tracejury.golden.cases import Diff, GoldenVersion, diff
from tracejury.scorers.rules import read_rules
from tracejury.scorers.selection import select_scorers
from tracejury.settings import Settings
from tracejury.tracking.store import open_store
from tracejury.verdict import Kind
from tracejury_runner.sets.reading import read_cases
from tracejury_runner.sets.writing import export_dataset, write_version

DRAFT = "draft"


@dataclass(frozen=True)
class Comparison:
    set_name: str
    old: int | str
    new: int | str
    changes: Diff


def import_file(
    settings: Settings, file: Path, set_name: str | None, rules_file: Path | None, approved_by: str | None
) -> tuple[golden.Publication, list[str]]:
    """Publishes a file as the set's next version. Also returns notes on what was left out."""
    scorers = select_scorers(settings).scorers
    graders = [name for name, scorer in scorers.items() if scorer.kind != Kind.MEASUREMENT]
    read = read_cases(file, graders, approved_by)
    with Database.open(settings).write() as connection:
        name = golden.resolve_set(connection, None) if set_name is None else set_name
        if not golden.history(connection, name):  # a new set starts from the rules that production has
            rules_file = rules_file or settings.rules_file
        rules = read_rules(rules_file) if rules_file else None
        return golden.import_cases(connection, name, read.cases, file.name, rules, approved_by), read.notes


def version_of(settings: Settings, set_name: str | None, number: int | None) -> GoldenVersion:
    with Database.open(settings).read() as connection:
        return golden.load_version(connection, set_name, number)


def catalogue(settings: Settings, set_name: str | None) -> list[dict[str, Any]]:
    with Database.open(settings).read() as connection:
        names = [golden.resolve_set(connection, set_name)] if set_name else golden.set_names(connection)
        return [
            {
                "set": name,
                "versions": golden.history(connection, name),
                "draft": len(golden.draft_cases(connection, name)),
            }
            for name in names
        ]


def compare(settings: Settings, set_name: str | None, old: str | None, new: str | None) -> Comparison:
    with Database.open(settings).read() as connection:
        name = golden.resolve_set(connection, set_name)
        latest = len(golden.history(connection, name))
        ends: list[int | str] = [_version_named(text) for text in (old, new) if text is not None]
        if ends == [DRAFT] or not (ends or latest):
            ends = [latest, DRAFT]
        before, after = (*ends, latest)[:2] if ends else (latest - 1, latest)

        def load(end: int | str) -> GoldenVersion:
            if isinstance(end, str):
                return golden.draft_of(connection, name)
            return golden.load_version(connection, name, end) if end else GoldenVersion(name, 0, None, ())

        return Comparison(name, before, after, diff(load(before), load(after)))


def _version_named(text: str) -> int | str:
    if number := re.fullmatch(r"v?([0-9]{1,9})", text, re.I):
        return int(number[1])
    if text.lower() != DRAFT:
        raise BadInput(f"{text!r} is not a version: give its number or 'draft', and name a set with --set.")
    return DRAFT


def export(
    settings: Settings, version: GoldenVersion, file: Path | None, experiment: str | None, force: bool
) -> dict[str, str]:
    """Writes a version to a file, a dataset, both or neither, and returns where it went."""
    written = {}
    if file:
        if file.exists() and not force:  # it may hold edits that were never imported
            raise BadInput(f"{file} exists: name another file, or replace it with --force.")
        write_version(version, file)
        written["file"] = str(file)
    if experiment:
        store = open_store(settings)
        target = store.experiment(experiment)
        written["dataset"], written["dataset_id"] = export_dataset(store, target.id, version)
    return written
