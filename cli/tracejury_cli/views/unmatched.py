"""Thumbs whose answer has not been found."""

from typing import Any

from tracejury_cli.output import console, plain

_THUMB = {True: "like", False: "dislike", None: "withdrawal"}


def show_unmatched(totals: dict[str, int], thumbs: list[dict[str, Any]]) -> None:
    out = console()
    if not thumbs:
        out.print("No thumb is unmatched.")
        return
    out.print(
        f"Unmatched thumbs: {totals['waiting']:,} waiting, {totals['given_up']:,} given up", style="bold"
    )
    for each in thumbs:
        answer = each["trace_id"] or f"conversation {each['conversation_id']}, turn {each['turn']}"
        lines = [
            f"{each['given_at']}  {answer}",
            f"{_THUMB[each['liked']]} by {each['user']}" + (f": {each['reason']}" if each["reason"] else ""),
            f"{each['state'].replace('_', ' ')}: {each['cause']}",
        ]
        out.print("\n" + "\n  ".join(plain(line, 300) for line in lines), soft_wrap=True)
    if more := sum(totals.values()) - len(thumbs):
        out.print(f"\n{more:,} more: raise --limit to see them.")
