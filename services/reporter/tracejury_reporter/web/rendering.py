"""Templates and static files, by area."""

import hashlib
from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined

from tracejury.numerals import number, percent
from tracejury_reporter.digest.scope import item_path
from tracejury_reporter.digest.wording import one_line
from tracejury_reporter.experiments.excerpts import apart, readable
from tracejury_reporter.review.audit.wording import AuditWording
from tracejury_reporter.review.marks import Piece
from tracejury_reporter.web.desk import results
from tracejury_reporter.web.desk.prose import prose
from tracejury_reporter.web.trends import formats

AREAS = ("alerts", "desk", "problems", "tags", "trends")
_ROOT = Path(__file__).parent


@cache
def static_files() -> dict[str, Path]:
    folders = {"": _ROOT, **{f"{area}/": _ROOT / area for area in AREAS}}
    return {prefix + path.name: path for prefix, each in folders.items() for path in each.glob("static/*")}


@cache
def asset(name: str) -> str:
    """Its address changes with its content, so browsers may keep it for good."""
    return f"/static/{name}?v={hashlib.sha256(static_files()[name].read_bytes()).hexdigest()[:10]}"


@cache
def templates() -> Environment:
    by_area = PrefixLoader({area: FileSystemLoader(_ROOT / area / "templates") for area in AREAS})
    environment = Environment(
        loader=ChoiceLoader([FileSystemLoader(_ROOT / "templates"), by_area]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        asset=asset, item_path=item_path, show=formats, apart=apart, readable=readable, one_line=one_line
    )
    environment.globals.update(prose=prose, results=results, Piece=Piece, AuditWording=AuditWording)
    environment.filters.update(number=number, count="{:,}".format, percent=percent)
    return environment
