"""The digest as one Slack message, within Slack's limits however bad the day was."""

import json
from collections.abc import Mapping
from typing import Any

from tracejury_reporter.delivery.blocks import (
    Block,
    context,
    escaped,
    item,
    link,
    markup,
    mentioned,
    message,
    plain,
)
from tracejury_reporter.digest.outline import Outline, Section

MAX_BLOCKS = 50
MAX_CHARACTERS = 12_000  # of all blocks as JSON; Slack is reported to refuse near 13,000
_TOP = 8  # items of a kind, when there is room


def to_slack(outline: Outline, mentions: Mapping[str, str]) -> dict[str, Any]:
    """A webhook's payload. Lists get shorter until it fits; the head alone always does."""
    foot = [context(address)] if (address := link(outline.link)) else []
    for top in range(_TOP, -1, -1):
        blocks = [
            *_head(outline, mentions, top),
            *(block for each in outline.sections for block in _section(outline, each, top)),
            *foot,
        ]
        if len(blocks) <= MAX_BLOCKS and len(json.dumps(blocks, ensure_ascii=False)) <= MAX_CHARACTERS:
            break
    return message(
        " ".join(filter(None, [outline.title, outline.news or next(iter(outline.alerts), "")])), blocks
    )


def _head(outline: Outline, mentions: Mapping[str, str], top: int) -> list[Block]:
    say = outline.say
    if outline.facts:
        blocks = [{"type": "header", "text": plain(escaped(outline.title, 150))}]
    else:
        blocks = [_lines(outline, [outline.title], 600)]
    rates = [
        " · ".join(filter(None, [say("rate_line", **row._asdict()), row.remarks])) for row in outline.rates
    ]
    alerts = [f"⚠ {alert}" for alert in outline.alerts]
    owners = [outline.owners_line] if outline.owners else []
    blocks += [_lines(outline, alerts, 1_500)] if alerts else []
    # What changed and the top problems are the last to be cut short.
    blocks += [block for each in outline.lead for block in _section(outline, each, min(2 * top, _TOP))]
    rest = ((outline.facts, 1_000), (rates, 2_500), (owners, 500))
    blocks += [_lines(outline, lines, room) for lines, room in rest if lines]
    return blocks + mentioned(outline.owners, mentions)


def _section(outline: Outline, section: Section, top: int) -> list[Block]:
    items, rest = section.first(top if section.complete else (top + 1) // 2)
    blocks = [{"type": "section", "text": markup(f"*{escaped(section.heading, 200)}*")}, *map(item, items)]
    if section.note:
        blocks.append(_lines(outline, [section.note], 500))
    return [*blocks, context(outline.say("more", count=rest))] if rest and items else blocks


def _lines(outline: Outline, lines: list[str], room: int) -> Block:
    kept: list[str] = []
    for line in lines:
        if len("\n".join([*kept, shown := escaped(line, 480)])) > room:
            kept.append(outline.say("more", count=len(lines) - len(kept)))
            break
        kept.append(shown)
    return {"type": "section", "text": plain("\n".join(kept))}
