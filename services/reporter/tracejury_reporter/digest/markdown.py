"""The digest as Markdown, for a wiki or a ticket."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from tracejury_reporter.digest.outline import Link, Outline, Section
from tracejury_reporter.digest.wording import Wording

LISTED = 20
# An underscore inside a word is no emphasis, and scorers' names are easier to read unescaped.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )")


def to_markdown(outline: Outline) -> str:
    say, parts = outline.say, [f"# {_text(outline.title)}"]
    parts += [f"> **{_text(alert)}**" for alert in outline.alerts]
    parts += [part for each in outline.lead for part in _section(each, say)]
    if outline.facts:
        parts += [f"## {say('the_day')}", "\n".join(f"- {_text(fact)}" for fact in outline.facts)]
    if outline.rates:
        rows = [_row(outline.rate_titles), "|---|---:|---:|---|", *map(_row, outline.rates)]
        parts += [f"## {say('scorers')}", "\n".join(rows)]
    if outline.owners:
        parts.append(_text(outline.owners_line))
    parts += [part for each in outline.sections for part in _section(each, say)]
    if outline.link:
        parts.append(_link(outline.link))
    return "\n\n".join(filter(None, parts)) + "\n"


def _section(section: Section, say: Wording) -> list[str]:
    items, rest = section.first(len(section.items) if section.complete else LISTED)
    lines = [_text(section.note)] if section.note else []
    for item in items:
        lines.append(f"- {_text(item.headline)}" + (f" ({_link(item.link)})" if item.link else ""))
        lines += [f"  - {_text(detail)}" for detail in item.details]
    return [f"## {_text(section.heading)}", "\n".join(lines), say("more", count=rest) if rest else ""]


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _link(link: Link) -> str:
    return f"[{link.label}]({quote(link.url, safe=':/?#&=%@[]')})"
