"""Thumbs whose answer has not been found."""

from typing import Any

from tracejury_cli.output import plain, say

_THUMB = {True: "like", False: "dislike", None: "withdrawal"}


def show_unmatched(totals: dict[str, int], thumbs: list[dict[str, Any]]) -> None:
    if not thumbs:
        say("No thumb is unmatched.")
        return
    say(f"Unmatched thumbs: {totals['waiting']:,} waiting, {totals['given_up']:,} given up", "bold")
    for each in thumbs:
        answer = each["trace_id"] or f"conversation {each['conversation_id']}, turn {each['turn']}"
        lines = [
            f"{each['given_at']}  {answer}",
            f"{_THUMB[each['liked']]} by {each['user']}" + (f": {each['reason']}" if each["reason"] else ""),
            f"{each['state'].replace('_', ' ')}: {each['cause']}",
        ]
        say("\n" + "\n  ".join(plain(line, 300) for line in lines))
    if more := sum(totals.values()) - len(thumbs):
        say(f"\n{more:,} more: raise --limit to see them.")
