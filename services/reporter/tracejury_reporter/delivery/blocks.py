"""The parts of a Slack message.

`mrkdwn` has no escape for `*`, `_` or backticks, so it holds only our headings, links and the configured
mentions. Everything else is `plain_text`.
"""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any
from urllib.parse import quote

from tracejury_reporter.digest.outline import Item, Link

Block = dict[str, Any]

_MAX_URL = 1_000


def message(notification: str, blocks: list[Block]) -> dict[str, Any]:
    """A webhook's payload."""
    text = escaped(notification, 500)
    return {"text": text, "mrkdwn": False, "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def mentioned(owners: Iterable[str], mentions: Mapping[str, str]) -> list[Block]:
    by_name = {owner.casefold(): mention for owner, mention in mentions.items()}
    called = dict.fromkeys(filter(None, (by_name.get(owner.casefold()) for owner in owners)))
    return [section(markup(" ".join(list(called)[:30])))] if called else []


def section(text: Block) -> Block:
    return {"type": "section", "text": text}


def item(entry: Item) -> Block:
    lines = [escaped(entry.headline, 160), *(escaped(detail, 240) for detail in entry.details[:4])]
    block = section(plain("\n".join(lines)))
    if address := link(entry.link):
        block["fields"] = [markup(address)]
    return block


def context(text: str) -> Block:
    return {"type": "context", "elements": [markup(text)]}


def link(target: Link | None) -> str | None:
    url = target and escape(quote(target.url, safe=":/?#&=%@[]"), quote=False)
    return f"<{url}|{target.label}>" if target and url and len(url) <= _MAX_URL else None


def plain(text: str) -> Block:
    return {"type": "plain_text", "text": text, "emoji": False}


def markup(text: str) -> Block:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def escaped(text: str, limit: int) -> str:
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
