"""`feedback unmatched` and `feedback token`."""

from typing import Annotated, Any

import typer
from typer import Option

from tracejury_cli.commands.options import AsJson, load_settings
from tracejury_cli.output import plain, print_result, say

_THUMB = {True: "like", False: "dislike", None: "withdrawal"}

app = typer.Typer()


@app.command()
def unmatched(
    limit: Annotated[int, Option(min=1, max=1_000_000, help="How many to list, newest first.")] = 100,
    as_json: AsJson = False,
) -> None:
    """List the thumbs whose answer has not been found, and say why."""
    from tracejury_feedback.unmatched import unmatched_thumbs

    totals, thumbs = unmatched_thumbs(load_settings(), limit)
    print_result(as_json, {**totals, "thumbs": thumbs}, show_unmatched, totals, thumbs)
    raise typer.Exit(bool(thumbs))


@app.command()
def token(as_json: AsJson = False) -> None:
    """Print the bearer token that apps must send."""
    from tracejury_feedback.api import feedback_token

    value = feedback_token(load_settings())
    print_result(as_json, {"token": value}, print, value)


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
