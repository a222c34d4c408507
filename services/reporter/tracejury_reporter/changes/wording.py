"""A change in words. Each text is one line, and may hold users' words, so a renderer escapes it."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple
from urllib.parse import urlencode

from tracejury.catalog import Catalog
from tracejury.numerals import percent
from tracejury_reporter.alerts import listing as alerts
from tracejury_reporter.changes.model import Change, Changes, News, Share
from tracejury_reporter.digest.wording import one_line
from tracejury_reporter.problems.listing import WEEK
from tracejury_reporter.trends.drops import Of

_FAILING = (Of.CRASHES, Of.TOOL, "problem")  # these are told by the share that fails, and not that passes
_AT_A_GLANCE = 6
_NAME = 200  # characters


class Worded(NamedTuple):
    label: str
    headline: str
    details: list[str]


def worded(change: Change, language: str, with_days: bool = False) -> Worded:
    say, problem = Catalog(__file__, language), change.problem
    name = one_line(problem.title(language) if problem else change.name, _NAME)

    def shown(share: Share | None) -> str:
        if share is None:
            return ""
        return percent((share.failed if change.of in _FAILING else share.total - share.failed) / share.total)

    rates = {"name": name, "rate": shown(change.share), "usual": shown(change.usual)}
    details = [_days(change.days)] if with_days else []
    if change.kind in (News.ALERT, News.TAG):
        details = [say("since", day=f"{change.days[0]:%m-%d}")]
    if change.kind == News.ALERT:
        headline = Catalog(alerts.__file__, language)(f"title_{change.of}", name=name)
    elif change.kind == News.TAG:
        pair = one_line(f"{change.tag} = {change.value}", _NAME)
        headline = say(f"tag_{change.of}", pair=pair, tag=one_line(change.tag or "", _NAME), **rates)
    elif problem:
        headline = name
        details.append(say("surge", **rates) if change.share else problem.counts(language))
        details += [problem.concentrated_in.worded(language)] if problem.concentrated_in else []
    else:
        headline = say(f"drop_{change.of}", **rates)
    if change.share and not problem:
        key = "disliked_of" if change.of in (Of.LIKES, "dislikes") else "failed_of"
        details.append(say(key, failed=change.share.failed, total=change.share.total))
    if change.latest:
        details.append(say("latest", rate=shown(change.latest)))
    if problem:
        details.append(say("owner", owner=problem.owner))
    is_rise = change.kind == News.DROP and change.of in _FAILING
    return Worded(
        say("label_rise" if is_rise else f"label_{change.kind}"),
        one_line(headline),
        [one_line(each) for each in details],
    )


def at_a_glance(found: Sequence[Change]) -> tuple[list[Change], list[Change]]:
    """The first few, and the rest. A drop that another change tells with its cause is among the rest."""
    first = [each for each in found if not _is_told(each, found)][:_AT_A_GLANCE]
    return first, [each for each in found if each not in first]


def _is_told(drop: Change, found: Sequence[Change]) -> bool:
    told: set[date] = set()
    for other in found if drop.kind == News.DROP else ():
        if other.kind == News.TAG and (other.of, other.name) == (drop.of, drop.name):
            told |= {day for day in drop.days if day >= other.days[0]}
        elif other.kind != News.ALERT and (problem := other.problem):
            if not other.share and other.days[0] not in drop.days:
                continue  # it began earlier, and its line does not say which days were bad
            cause = (Of.TOOL, problem.origin) if problem.kind == "tool" else None
            told |= set(other.days if (drop.of, drop.name) in (cause, (Of.SCORER, problem.scorer)) else ())
    return told >= set(drop.days)


def heading(language: str) -> str:
    return Catalog(__file__, language)("heading")


def all_calm(changes: Changes, language: str) -> str:
    """What to say when nothing was found."""
    return Catalog(__file__, language)("nothing" if changes.has_past else "no_past")


def path_of(change: Change, experiment: str, last: date) -> str:
    """The page that shows more. `last` is the last of the days that were looked at."""
    if change.kind == News.ALERT:
        return f"/alerts?{urlencode({'experiment': experiment})}#alert-{change.alert_id}"
    if change.problem:
        return f"/problems/{change.problem.id}"
    query: dict[str, object] = {"days": (change.days[-1] - change.days[0]).days + 1, "until": change.days[-1]}
    if change.kind == News.TAG:
        path, query = (
            "/breakdown",
            {"tag": change.tag, "days": (last - change.days[0]).days + 1 + WEEK, "until": last},
        )
    elif change.of == Of.LIKES:
        path, query = "/review", {"day": change.days[-1]}
    else:
        path, query = (
            "/failures",
            query | ({"crashed": 1} if change.of == Of.CRASHES else {change.of: change.name}),
        )
    return f"{path}?{urlencode({'experiment': experiment, **query})}"


def _days(days: Sequence[date]) -> str:
    shown = [f"{day:%m-%d}" for day in days]
    is_unbroken = len(days) > 1 and (days[-1] - days[0]).days == len(days) - 1
    return f"{shown[0]} – {shown[-1]}" if is_unbroken else ", ".join(shown)
