"""What the demo's database holds, read as any report reads it."""

from dataclasses import dataclass
from datetime import date

from tracejury.db.queries import experiments
from tracejury.settings import Settings
from tracejury_cli.sample.history import day_numbered
from tracejury_cli.wiring import open_database, open_masker
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.decisions import Decisions
from tracejury_reporter.problems.detail import Detail, load_detail
from tracejury_reporter.problems.listing import Listing, list_problems
from tracejury_reporter.trends.figures import DayFigures
from tracejury_reporter.trends.period import Thumbs, thumbs_by_day
from tracejury_reporter.trends.rollup import figures_by_day
from tracejury_reporter.trends.selection import Selection, Stream


@dataclass(frozen=True)
class Findings:
    days: dict[date, DayFigures]
    thumbs: Thumbs
    listing: Listing
    details: dict[int, Detail]


def findings(settings: Settings, last: date) -> Findings:
    masker, first = open_masker(settings), day_numbered(1, last)
    with open_database(settings).read() as connection:
        experiment = experiments.find(connection, settings.experiment)
        decisions = Decisions(connection, masker, "")
        listing = list_problems(connection, Scope(experiment, settings, masker), first, last, closed_too=True)
        details = {
            each.id: load_detail(connection, settings, masker, decisions.find(each.id))
            for each in listing.problems
        }
        weeks = Selection(experiment.id, Stream.PRODUCTION, first, last)
        days, thumbs = figures_by_day(connection, weeks), thumbs_by_day(connection, weeks).values()
    likes, dislikes = sum(each.likes for each in thumbs), sum(each.dislikes for each in thumbs)
    return Findings(days, Thumbs(likes, dislikes), listing, details)
