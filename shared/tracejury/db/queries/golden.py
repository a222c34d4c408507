"""Golden sets in the record: their versions, and the draft of the next."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from tracejury.db.database import upsert
from tracejury.db.tables.golden import golden_cases, golden_drafts, golden_sets, golden_versions
from tracejury.errors import BadInput
from tracejury.golden.cases import BadCase, Case, Change, Diff, GoldenVersion, check, diff, group
from tracejury.settings.spelling import nearest

NO_SET = (
    "There is no golden set yet: accept a failed answer on the review page or with `tracejury review accept`,"
    " or load a file with `tracejury golden import FILE --set NAME`."
)
_NAME = re.compile(r"\w(?:[\w .-]{0,62}\w)?")


@dataclass(frozen=True)
class Publication:
    version: GoldenVersion  # the latest, whether new or not
    changes: Diff  # empty when nothing was published


def set_names(connection: sa.Connection) -> list[str]:
    return sorted(connection.scalars(sa.select(golden_sets.c.name)))


def resolve_set(connection: sa.Connection, set_name: str | None) -> str:
    """None stands for the only set."""
    names = set_names(connection)
    if not names:
        raise BadInput(NO_SET)
    if set_name is None and len(names) > 1:
        raise BadInput(f"There are several golden sets: choose one of {', '.join(names)} with --set.")
    if set_name is not None and set_name not in names:
        hint = nearest(set_name, names) or f" The sets are {', '.join(names)}."
        raise BadInput(f"There is no golden set named {set_name!r}.{hint}")
    return set_name or names[0]


def load_version(
    connection: sa.Connection, set_name: str | None = None, number: int | None = None
) -> GoldenVersion:
    """None stands for the only set, and for its latest version."""
    name = resolve_set(connection, set_name)
    latest = _latest_number(connection, name)
    if not latest:
        raise BadInput(f"The golden set {name!r} has only a draft: publish it first.")
    if number is not None and not 1 <= number <= latest:
        raise BadInput(f"The golden set {name!r} has no version {number}: its latest is {latest}.")
    return _version(connection, name, number or latest)


def history(connection: sa.Connection, set_name: str) -> list[dict[str, Any]]:
    """Each version's particulars without its cases, oldest first."""
    cases, versions = golden_cases.c, golden_versions.c
    scenarios = sa.func.count(sa.distinct(sa.func.coalesce(cases.conversation, cases.id)))
    sizes = sa.select(cases.number, scenarios.label("cases"), sa.func.count().label("rows"))
    size = sizes.where(cases.set_name == set_name).group_by(cases.number).subquery()
    particulars = versions["number", "rules", "file", "published_by", "published_at"]
    query = sa.select(*particulars, size.c.cases, size.c.rows).join(size, size.c.number == versions.number)
    found = connection.execute(query.where(versions.set_name == set_name).order_by(versions.number))
    return [row._asdict() for row in found]


def known_questions(connection: sa.Connection) -> set[str]:
    """As their authors wrote them: those of each set's latest version and of its draft."""
    return {
        case.question
        for name in set_names(connection)
        for case in (*_latest(connection, name).cases, *draft_cases(connection, name))
    }


def import_cases(
    connection: sa.Connection,
    set_name: str,
    cases: Sequence[Case],
    file: str,
    rules: list[str] | None = None,
    by: str | None = None,
) -> Publication:
    """Makes these cases the next version. Without `rules`, it keeps those of the version before."""
    _lock(connection, set_name)
    latest = _latest(connection, set_name)
    wanted = GoldenVersion(set_name, latest.number + 1, rules or latest.rules, tuple(cases))
    # A job that imports the same file every night must not undo what reviewers have published since.
    number = _latest_number(connection, set_name, golden_versions.c.file.is_not(None))
    imported = _version(connection, set_name, number)
    if number < latest.number and not diff(imported, replace(imported, cases=wanted.cases)):
        return _publish(connection, latest, replace(wanted, cases=latest.cases), None, by)
    for change in diff(latest, wanted).changed:
        _refuse_lost_zeros(change)
    return _publish(connection, latest, wanted, file, by)


def _refuse_lost_zeros(change: Change) -> None:
    """What Excel does to an exported CSV file when it is opened by a double click and saved."""
    old, new = change.columns.get("expected_answer", (None, None))
    if old and re.fullmatch(r"0\d{4,}", old) and new == old.lstrip("0"):
        raise BadCase(
            change.after, f"the expected answer {old} has become {new}: type '{old}, or edit an .xlsx export."
        )


def add_to_draft(connection: sa.Connection, set_name: str, *cases: Case) -> None:
    """A case replaces the one of the same id. Makes the set if there is none."""
    _lock(connection, set_name)
    check(_overlaid(draft_of(connection, set_name).cases, cases))
    for case in cases:
        body = case.model_dump(mode="json", exclude_defaults=True)
        insert = upsert(connection, golden_drafts).values(
            set_name=set_name, id=case.id, body=body, added_at=time.time()
        )
        connection.execute(
            insert.on_conflict_do_update(index_elements=["set_name", "id"], set_={"body": body})
        )


def remove_from_draft(connection: sa.Connection, set_name: str, case_id: str) -> bool:
    """Takes back an addition or a change. False if the draft had none of this id."""
    _lock(connection, resolve_set(connection, set_name))
    this = (golden_drafts.c.set_name == set_name) & (golden_drafts.c.id == case_id)
    return connection.execute(golden_drafts.delete().where(this)).rowcount > 0


def draft_cases(connection: sa.Connection, set_name: str) -> list[Case]:
    """Only the additions and changes, oldest first."""
    drafts = golden_drafts.c
    query = sa.select(drafts.body).where(drafts.set_name == set_name).order_by(drafts.added_at, drafts.id)
    return [Case(**body) for body in connection.scalars(query)]


def draft_of(connection: sa.Connection, set_name: str) -> GoldenVersion:
    """The version that publishing would make."""
    return _with_draft(connection, _latest(connection, set_name))


def publish(connection: sa.Connection, set_name: str, by: str | None = None) -> Publication:
    """Makes the draft the next version. A draft that changes nothing makes none."""
    _lock(connection, resolve_set(connection, set_name))
    latest = _latest(connection, set_name)
    publication = _publish(connection, latest, _with_draft(connection, latest), None, by)
    connection.execute(golden_drafts.delete().where(golden_drafts.c.set_name == set_name))
    return publication


def _publish(
    connection: sa.Connection, latest: GoldenVersion, wanted: GoldenVersion, file: str | None, by: str | None
) -> Publication:
    if not diff(latest, wanted):
        return Publication(latest, diff(latest, latest))
    check(wanted.cases)
    key = {"set_name": wanted.set_name, "number": wanted.number}
    particulars = {"rules": wanted.rules, "file": file, "published_by": by, "published_at": time.time()}
    connection.execute(golden_versions.insert().values(**key, **particulars))
    before = {case.id: case for case in latest.cases}

    def row(position: int, case: Case) -> dict[str, Any]:
        if case.id in before and before[case.id].content() == case.content():
            case = before[case.id]  # with its first origin and approval
        wants = case.expectations.model_dump(
            mode="json", exclude_defaults=True, exclude={"turns", "last_turn"}
        )
        return {**case.model_dump(), **key, "position": position, "expectations": wants}

    connection.execute(golden_cases.insert(), [row(*each) for each in enumerate(wanted.cases)])
    stored = _version(connection, wanted.set_name, wanted.number)
    return Publication(stored, diff(latest, stored))


def _lock(connection: sa.Connection, set_name: str) -> None:
    """Until the transaction ends. What is read after this includes every earlier holder's work."""
    if not _NAME.fullmatch(set_name):
        raise BadInput(
            f"{set_name[:80]!r} cannot name a golden set: use up to 64 letters and digits, "
            "with spaces, dots or hyphens between them."
        )
    now = {"changed_at": time.time()}
    insert = upsert(connection, golden_sets).values(name=set_name, **now)
    connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_=now))


def _with_draft(connection: sa.Connection, latest: GoldenVersion) -> GoldenVersion:
    cases = _overlaid(latest.cases, draft_cases(connection, latest.set_name))
    return replace(latest, number=latest.number + 1, cases=cases)


def _overlaid(cases: Sequence[Case], changes: Sequence[Case]) -> tuple[Case, ...]:
    return tuple({case.id: case for case in (*cases, *changes)}.values())


def _latest(connection: sa.Connection, set_name: str) -> GoldenVersion:
    """Before the first publication, an empty version 0."""
    return _version(connection, set_name, _latest_number(connection, set_name))


def _latest_number(connection: sa.Connection, set_name: str, *only: sa.ColumnElement[bool]) -> int:
    versions = golden_versions.c
    query = sa.select(sa.func.max(versions.number)).where(versions.set_name == set_name, *only)
    return connection.scalar(query) or 0


def _version(connection: sa.Connection, set_name: str, number: int) -> GoldenVersion:
    versions, columns = golden_versions.c, golden_cases.c
    rules = connection.scalar(
        sa.select(versions.rules).where(versions.set_name == set_name, versions.number == number)
    )
    rows = connection.execute(
        sa.select(*(columns[name] for name in Case.model_fields))
        .where(columns.set_name == set_name, columns.number == number)
        .order_by(columns.position)
    )
    scenarios = group(Case(**row._asdict()) for row in rows)
    return GoldenVersion(set_name, number, rules, tuple(case for each in scenarios for case in each.turns))
