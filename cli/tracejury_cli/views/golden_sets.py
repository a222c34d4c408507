"""What the commands on golden sets print."""

import json
import sys
from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import Any

from rich.table import Table

from tracejury.db.queries.golden import NO_SET, Publication
from tracejury.golden.cases import Diff, GoldenVersion
from tracejury_cli.output import console, note, plain, print_json, say
from tracejury_runner.sets.versions import Comparison
from tracejury_runner.sets.writing import record_of, version_as_csv


def show_import(publication: Publication, notes: list[str], as_json: bool) -> None:
    version, changes = publication.version, publication.changes
    for sentence in notes:
        note(sentence)
    if as_json:
        print_json({**_identity(version), "published": bool(changes), **_counts(changes), "notes": notes})
        return
    if not changes:
        print(f"Nothing changed: {version.set_name} stays at version {version.number}.")
        return
    scenarios = version.scenarios
    multi = sum(each.is_multi_turn for each in scenarios)
    size = f"{len(scenarios) - multi:,} single-turn and {multi:,} multi-turn cases"
    print(f"Published {version.set_name} version {version.number}: {size}.")
    if version.number > 1:
        print(f"Since version {version.number - 1}: {_summary(changes)}")
    if changes.removed:
        ids = ", ".join(case.id for case in changes.removed)
        print(f"Not in the file, so only in earlier versions: {plain(ids, 300)}")
    if open_ended := sum(each.is_open_ended for each in scenarios):
        print(f"Open-ended, so they succeed on format alone: {open_ended:,} of {len(scenarios):,}.")


def show_catalogue(sets: list[dict[str, Any]], zone: tzinfo, as_json: bool) -> None:
    if as_json:
        print_json({"sets": sets})
        return
    if not sets:
        print(NO_SET)
        return
    listed = Table(
        "set", "version", "cases", "rows", "rules", "published", "from", "by", box=None, pad_edge=False
    )
    for each in sets:
        for version in each["versions"]:
            listed.add_row(
                each["set"],
                *(f"{version[name]:,}" for name in ("number", "cases", "rows")),
                str(len(version["rules"])) if version["rules"] else "default",
                f"{datetime.fromtimestamp(version['published_at'], zone):%Y-%m-%d %H:%M}",
                plain(version["file"] or "draft", 40),
                plain(version["published_by"] or "-", 30),
            )
        if each["draft"]:
            listed.add_row(each["set"], "draft", "", f"+{each['draft']:,}")
    console().print(listed)


def show_diff(comparison: Comparison, as_json: bool) -> None:
    changes = comparison.changes
    if as_json:
        print_json(
            {
                "set": comparison.set_name,
                "from": comparison.old,
                "to": comparison.new,
                "added": list(map(record_of, changes.added)),
                "removed": list(map(record_of, changes.removed)),
                "changed": [{"id": each.after.id, "columns": each.columns} for each in changes.changed],
                "rules": changes.rules,
            }
        )
        return
    versions = f"{comparison.old} to {comparison.new}" if comparison.old else f"version {comparison.new}"
    print(f"{comparison.set_name}, {versions}: {_summary(changes)}")
    for line in diff_lines(changes):
        say(line)


def diff_lines(changes: Diff) -> Iterator[str]:
    for sign, cases in (("+", changes.added), ("-", changes.removed)):
        yield from (f"{sign} {plain(case.id, 200)}  {plain(case.question, 100)}" for case in cases)
    for change in changes.changed:
        yield f"~ {plain(change.after.id, 200)}"
        for name, values in change.columns.items():
            yield f"    {name}: " + " -> ".join(json.dumps(each, ensure_ascii=False) for each in values)
    if changes.rules:
        before, after = (rules or ["(the default rules)"] for rules in changes.rules)
        yield "~ rules"
        yield from (f"    - {rule}" for rule in before if rule not in after)
        yield from (f"    + {rule}" for rule in after if rule not in before)


def show_export(version: GoldenVersion, written: dict[str, str], as_json: bool) -> None:
    if as_json:
        content = {"rules": version.rules, "records": list(map(record_of, version.cases))}
        print_json({**_identity(version), **(written or content)})
        return
    if not written:
        text = version_as_csv(version)
        # As bytes, so that a redirected export is the same file in every locale.
        sys.stdout.buffer.write(plain(text).encode() if sys.stdout.isatty() else text.encode("utf-8-sig"))
    what = f"{version.set_name} version {version.number} ({len(version.cases):,} rows)"
    if "file" in written:
        say(f"Wrote {what} to {written['file']}.")
    if "dataset" in written:
        print(f"Wrote {what} to the MLflow dataset {written['dataset']} ({written['dataset_id']}).")


def _identity(version: GoldenVersion) -> dict[str, Any]:
    size = {"cases": len(version.scenarios), "rows": len(version.cases)}
    return {"set": version.set_name, "version": version.number, **size}


def _counts(changes: Diff) -> dict[str, int]:
    return {"added": len(changes.added), "changed": len(changes.changed), "removed": len(changes.removed)}


def _summary(changes: Diff) -> str:
    counts = ", ".join(f"{count:,} {what}" for what, count in _counts(changes).items())
    return f"{counts}{'; other rules' if changes.rules else ''}." if changes else "no difference."
