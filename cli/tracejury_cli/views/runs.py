"""What `run` and `fetch` print: the day that was asked for, then any swept day that had work."""

from collections.abc import Sequence

from tracejury.numerals import dollars
from tracejury_cli.output import plain, print_json, say
from tracejury_cli.views.summary import accounting_line, show_summary
from tracejury_reporter.summary import Summary


def show_runs(summaries: Sequence[Summary], as_json: bool) -> None:
    if as_json:
        _as_json(summaries)
        return
    first, *swept = summaries
    show_summary(first, f"run {first.run_id}" if first.run_id else "nothing to score, so no run was made")
    if first.spend.calls:
        cost = "cost unknown" if first.spend.cost_usd is None else dollars(first.spend.cost_usd)
        tokens = first.spend.prompt_tokens + first.spend.completion_tokens
        say(f"\nJudging: {first.spend.calls:,} calls, {tokens:,} tokens, {cost}")
    if link := first.run_id and first.experiment.run_link(first.run_id):
        say(f"In MLflow: {link}")
    for each in swept:
        if each.run_id or not each.is_clean:
            say(f"Swept {each.day}: {accounting_line(each.accounting)}")


def show_fetches(summaries: Sequence[Summary], as_json: bool) -> None:
    if as_json:
        _as_json(summaries)
        return
    for each in [summaries[0], *(swept for swept in summaries[1:] if swept.run_id)]:
        outcome = f"queued as run {each.run_id}" if each.run_id else "nothing to score, so no run was made"
        heading = f"{plain(each.experiment.name)}, {each.day}: {outcome}"
        say(f"{heading}\n{accounting_line(each.accounting)}")


def _as_json(summaries: Sequence[Summary]) -> None:
    print_json({**summaries[0].as_json(), "swept": [each.as_json() for each in summaries[1:]]})
