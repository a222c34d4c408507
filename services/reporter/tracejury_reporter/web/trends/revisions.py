"""What has changed in a day's digest since it was issued."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tracejury.erasure import GONE
from tracejury_reporter.digest.outline import Item, Outline


class Revision(NamedTuple):
    headline: str
    url: str | None
    was: list[str]
    now: list[str]
    kind: str = "revised"  # or added, or gone


class Part(NamedTuple):
    title: str
    counts: tuple[int, int] | None  # of a section's items, then and now
    revisions: list[Revision]


def revisions(issued: Outline, current: Outline) -> list[Part]:
    """Compared in their words, so that whatever a digest says is covered."""
    head = [_revision("", None, [*issued.alerts, *issued.facts], [*current.alerts, *current.facts])]
    old_rates, new_rates = _rates(issued), _rates(current)
    for scorer in new_rates | old_rates:
        head.append(_revision(scorer, None, old_rates.get(scorer, []), new_rates.get(scorer, [])))
    head.append(
        _revision("", None, *([each.owners_line] if each.owners else [] for each in (issued, current)))
    )
    parts = [Part("", None, [each for each in head if each.was or each.now])]
    old, new = ({part.title: part.items for part in each.sections} for each in (issued, current))
    for title in new | old:
        was, now = old.get(title, []), new.get(title, [])
        parts.append(Part(title, (len(was), len(now)), _of_items(was, now)))
    return [each for each in parts if each.revisions]


def _rates(outline: Outline) -> dict[str, list[str]]:
    titles = outline.rate_titles[1:]
    return {
        row.scorer: [f"{title}: {cell}" for title, cell in zip(titles, row[1:], strict=True) if cell]
        for row in outline.rates
    }


def _of_items(was: Sequence[Item], now: Sequence[Item]) -> list[Revision]:
    old, new, found = _by_subject(was), _by_subject(now), []
    for key, item in (old | new).items():
        before, after = old.get(key), new.get(key)
        if before and any(mark in line for mark in GONE for line in (before.headline, *before.details)):
            continue  # its text is gone, and the day is what it was
        url = item.link.url if item.link else None
        revision = _revision(
            item.headline, url, before.details if before else [], after.details if after else []
        )
        if not (before and after):
            found.append(revision._replace(kind="gone" if before else "added"))
        elif revision.was or revision.now:
            found.append(revision)
    return found


def _by_subject(items: Sequence[Item]) -> dict[str, Item]:
    """An answer that is listed for several dislikes is one subject, with the details of all."""
    found: dict[str, Item] = {}
    for item in items:
        subject = item.link.url if item.link else item.headline
        earlier = found[subject].details if subject in found else []
        found[subject] = item._replace(details=[*earlier, *item.details])
    return found


def _revision(headline: str, url: str | None, was: list[str], now: list[str]) -> Revision:
    old, new = Counter(was), Counter(now)
    return Revision(headline, url, list((old - new).elements()), list((new - old).elements()))
