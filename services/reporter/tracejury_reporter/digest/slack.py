"""The digest as one Slack message, within Slack's limits however bad the day was.

`mrkdwn` has no escape for `*`, `_` or backticks, so it holds only our headings, links and the configured
mentions. Everything else is `plain_text`.
"""

import json
from collections.abc import Mapping
from html import escape
from typing import Any
from urllib.parse import quote

from tracejury_reporter.digest.outline import Item, Link, Outline, Section

Block = dict[str, Any]

MAX_BLOCKS = 50
MAX_CHARACTERS = 12_000  # of all blocks as JSON; Slack is reported to refuse near 13,000
_TOP = 8  # items of a kind, when there is room
_MAX_URL = 1_000


def to_slack(outline: Outline, mentions: Mapping[str, str]) -> dict[str, Any]:
    """A webhook's payload. Lists get shorter until it fits; the head alone always does."""
    foot = [_context(link)] if (link := _link(outline.link)) else []
    for top in range(_TOP, -1, -1):
        blocks = [
            *_head(outline, mentions, top),
            *(block for each in outline.sections for block in _section(outline, each, top)),
            *foot,
        ]
        if len(blocks) <= MAX_BLOCKS and len(json.dumps(blocks, ensure_ascii=False)) <= MAX_CHARACTERS:
            break
    return {
        "text": _escaped(" ".join([outline.title, *outline.alerts[:1]]), 500),
        "mrkdwn": False,
        "blocks": blocks,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _head(outline: Outline, mentions: Mapping[str, str], top: int) -> list[Block]:
    say = outline.say
    if outline.facts:
        blocks = [{"type": "header", "text": _plain(_escaped(outline.title, 150))}]
    else:
        blocks = [_lines(outline, [outline.title], 600)]
    rates = [
        " · ".join(filter(None, [say("rate_line", **row._asdict()), row.remarks])) for row in outline.rates
    ]
    alerts = [f"⚠ {alert}" for alert in outline.alerts]
    owners = [outline.owners_line] if outline.owners else []
    blocks += [
        _lines(outline, lines, room) for lines, room in ((alerts, 1_500), (outline.facts, 1_000)) if lines
    ]
    blocks += [block for each in outline.lead for block in _section(outline, each, top)]
    blocks += [_lines(outline, lines, room) for lines, room in ((rates, 2_500), (owners, 500)) if lines]
    by_name = {owner.casefold(): mention for owner, mention in mentions.items()}
    called = dict.fromkeys(filter(None, (by_name.get(owner.casefold()) for owner in outline.owners)))
    if called:
        blocks.append({"type": "section", "text": _markup(" ".join(list(called)[:30]))})
    return blocks


def _section(outline: Outline, section: Section, top: int) -> list[Block]:
    items, rest = section.first(top if section.complete else (top + 1) // 2)
    blocks = [{"type": "section", "text": _markup(f"*{_escaped(section.heading, 200)}*")}, *map(_item, items)]
    return [*blocks, _context(outline.say("more", count=rest))] if rest and items else blocks


def _item(item: Item) -> Block:
    lines = [_escaped(item.headline, 160), *(_escaped(detail, 240) for detail in item.details[:4])]
    block: Block = {"type": "section", "text": _plain("\n".join(lines))}
    if link := _link(item.link):
        block["fields"] = [_markup(link)]
    return block


def _lines(outline: Outline, lines: list[str], room: int) -> Block:
    kept: list[str] = []
    for line in lines:
        if len("\n".join([*kept, shown := _escaped(line, 480)])) > room:
            kept.append(outline.say("more", count=len(lines) - len(kept)))
            break
        kept.append(shown)
    return {"type": "section", "text": _plain("\n".join(kept))}


def _context(markup: str) -> Block:
    return {"type": "context", "elements": [_markup(markup)]}


def _link(link: Link | None) -> str | None:
    url = link and escape(quote(link.url, safe=":/?#&=%@[]"), quote=False)
    return f"<{url}|{link.label}>" if link and url and len(url) <= _MAX_URL else None


def _plain(escaped: str) -> Block:
    return {"type": "plain_text", "text": escaped, "emoji": False}


def _markup(text: str) -> Block:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _escaped(text: str, limit: int) -> str:
    """The limit holds after escaping, an emoji counts as two, and no entity is cut in half."""
    kept: list[str] = []
    length = 0
    for character in text:
        piece = escape(character, quote=False)
        length += len(piece) + (ord(character) > 0xFFFF)
        if length >= limit:
            return "".join([*kept, "…"])
        kept.append(piece)
    return "".join(kept)
