"""From the labels or ids that a user types to runs that can be compared."""

import sqlalchemy as sa

from tracejury.db.queries.attempts import ResultRun, find_runs
from tracejury.db.tables.attempts import result_runs
from tracejury.db.versions import canonical
from tracejury.errors import BadInput
from tracejury.golden.report import rule_change
from tracejury.settings.spelling import nearest

_SHORTEST_ID = 8


def finished_runs(connection: sa.Connection, name: str, set_name: str | None = None) -> list[ResultRun]:
    """Of a label, or the one whose id begins so. Latest first, and at least one."""
    found = find_runs(connection, result_runs.c.variant == name.strip())
    if not found and len(name) >= _SHORTEST_ID:
        found = find_runs(connection, result_runs.c.id.startswith(name, autoescape=True))
        if len(found) > 1:
            raise BadInput(f"Several runs have an id that begins with {name!r}: give more of it.")
    if not found:
        labels: list[str] = sorted(connection.scalars(sa.select(result_runs.c.variant).distinct()))
        hint = nearest(name, labels) or " `tracejury results list` shows what there is."
        raise BadInput(f"No variant or run is named {name!r}.{hint}")
    found = [run for run in found if set_name in (None, run.set_name)]
    if not found:
        raise BadInput(f"{name!r} has no run of set {set_name!r}: see `tracejury results list`.")
    if not (finished := [run for run in reversed(found) if run.finished_at is not None]):
        raise BadInput(f"{name!r} has not finished: run its `golden run` command again to finish it.")
    return finished


def choose_pair(
    connection: sa.Connection, a: str, b: str, set_name: str | None = None, shared: bool = False
) -> tuple[ResultRun, ResultRun]:
    """B's latest run that A has a match for, and A's latest match.

    With `shared`, any version of the set matches, under any scorers.
    """
    olds, news = (finished_runs(connection, name, set_name) for name in (a, b))
    if olds == news:
        raise BadInput(f"{a!r} is on both sides: name two variants, or two runs by their ids.")
    for new in news:
        of_set = [old for old in olds if old.set_name == new.set_name and old.id != new.id]
        alike = [old for old in of_set if shared or old.version == new.version]
        if overlapping := [old for old in alike if {old.kind, new.kind} != {"single", "multi"}]:
            old = min(overlapping, key=lambda each: each.kind not in (new.kind, "both"))
            if not shared:
                _require_same_scorers(old, new)
            return old, new
    raise BadInput(
        f"{a!r} ({origin(olds[0])}) and {b!r} ({origin(news[0])}) were not asked the same cases: "
        "run both on one version of one golden set, or import both. "
        "--shared compares the cases that two versions have in common."
    )


def origin(run: ResultRun) -> str:
    kind = f", {run.kind}-turn cases" if run.kind in ("single", "multi") else ""
    return f"{run.set_name} version {run.version}{kind}" if run.set_name else "imported"


def changed_scorers(a: ResultRun, b: ResultRun) -> list[str]:
    """Those that scored both runs, in more than one version."""
    old, new = a.scorer_versions or {}, b.scorer_versions or {}
    return [name for name in old if name in new and len(set(map(canonical, old[name] + new[name]))) > 1]


def _require_same_scorers(a: ResultRun, b: ResultRun) -> None:
    if changed := changed_scorers(a, b):
        rules = f", and {clause}" if (clause := rule_change(a, b)) else ""
        raise BadInput(
            f"Runs {a.id} and {b.id} were scored by different versions of {', '.join(changed)}{rules}, "
            "so a difference may be the scorer's: run both variants with the same scorers and judge, "
            "or compare the rest with --shared."
        )
