"""What the demo's database holds, read as any report reads it."""

from dataclasses import dataclass
from datetime import date

from tracejury.settings import Settings
from tracejury.tracking.store import open_store
from tracejury_cli.reporting import open_reports
from tracejury_cli.sample.history import day_numbered
from tracejury_cli.wiring import open_database, open_masker
from tracejury_reporter.problems.actions import ProblemActions
from tracejury_reporter.problems.detail import Detail
from tracejury_reporter.problems.listing import Listing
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
    first, actions = day_numbered(1, last), ProblemActions(settings, open_masker(settings))
    listing = open_reports(settings).of_problems(first, last, closed_too=True)
    details = {each.id: actions.show(each.id) for each in listing.problems}
    experiment = open_store(settings).experiment(settings.require_experiment())
    with open_database(settings).read() as connection:
        weeks = Selection(experiment.id, Stream.PRODUCTION, first, last)
        days, thumbs = figures_by_day(connection, weeks), thumbs_by_day(connection, weeks).values()
    likes, dislikes = sum(each.likes for each in thumbs), sum(each.dislikes for each in thumbs)
    return Findings(days, Thumbs(likes, dislikes), listing, details)
