"""What the experiment commands need beyond a comparison: declaring a run, listing runs, signing an entry."""

import getpass
import os
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from tracejury.db.database import Database
from tracejury.db.queries.attempts import attempts_of, find_runs, trials_by_case
from tracejury.db.queries.variants import Declaration
from tracejury.errors import BadInput
from tracejury.golden.pass_k import pass_at_k
from tracejury.golden.variants import checked_label, read_variant
from tracejury.masking import Masker
from tracejury.settings import Settings
from tracejury_cli.commands.options import rate_of
from tracejury_reporter.experiments import ledger

if TYPE_CHECKING:
    from tracejury_reporter.experiments.comparison import Comparison  # SciPy is slow to import

_MAX_HYPOTHESIS = 5000


def declaration(
    settings: Settings,
    label: str | None,
    spec: Path | None,
    target: str | None,
    margin: str | None,
    hypothesis: str | None,
) -> tuple[str, Declaration]:
    """The variant's label, and what is said of it before its run."""
    variant = read_variant(spec, Masker(settings.secret("mask_key"))) if spec else None
    label = label if label is not None else variant.label if variant else "default"
    if label is None:
        raise BadInput(f"{spec} names no variant: give it a label, or pass --variant.")
    rate = margin_of(margin)
    return checked_label(label), Declaration(
        target or Declaration.target,
        Declaration.margin if rate is None else rate,
        _masked(hypothesis, settings),
        variant.id if variant else None,
        variant.settings if variant else None,
    )


def margin_of(text: str | None) -> float | None:
    margin = rate_of("--margin", text)
    if margin == 1:
        raise BadInput(f"--margin {text} would allow every case to fail: write one point as 0.01 or as 1%.")
    return margin


def listing(connection: sa.Connection, zone: tzinfo) -> list[dict[str, Any]]:
    found = []
    for run in find_runs(connection):
        cases = trials_by_case(attempts_of(connection, run.id))
        found.append(
            {
                "run_id": run.id,
                "variant": run.variant,
                "set": run.set_name,
                "version": run.version,
                "started_at": datetime.fromtimestamp(run.created_at, zone).isoformat(timespec="seconds"),
                "finished": run.finished_at is not None,
                "cases": len(cases),
                "repeats": run.repeats,
                "pass_rate": pass_at_k(cases.values(), 1),
            }
        )
    return found


def record(
    db: Database,
    settings: Settings,
    made: "Comparison",
    author: str | None,
    hypothesis: str | None,
    supersedes: int | None,
) -> ledger.Appended:
    said = _masked(hypothesis, settings) or made.b.declared.hypothesis
    with db.write() as connection:
        return ledger.append(connection, made.summary(), (author or "").strip() or _user(), said, supersedes)


def _masked(hypothesis: str | None, settings: Settings) -> str | None:
    if not hypothesis or not hypothesis.strip():
        return None
    if len(hypothesis) > _MAX_HYPOTHESIS:
        raise BadInput(f"--hypothesis is longer than {_MAX_HYPOTHESIS:,} characters: shorten it.")
    return Masker(settings.secret("mask_key")).text(hypothesis.strip())


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user often has no name
        return f"uid {os.getuid()}"
