"""An alert as one Slack message. Its parts are few and short, so it is always within Slack's limits."""

from typing import Any

from tracejury.catalog import Catalog
from tracejury_reporter.alerts.listing import Alert
from tracejury_reporter.delivery import blocks
from tracejury_reporter.digest.outline import Item, Link
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.digest.wording import one_line
from tracejury_reporter.problems.model import State

_LINES = 6


def to_slack(alert: Alert, scope: Scope, is_first: bool) -> dict[str, Any]:
    """Only the first message has examples. The owner is mentioned unless all is well again."""
    settings = scope.settings
    say, has_pages = Catalog(__file__, settings.language), bool(settings.reporter_url)
    title = f"{say(f'heading_{alert.state}')} · {one_line(scope.experiment.name, 40)} · {alert.title}"
    lines = [alert.ending, *alert.lines[:_LINES]]
    if rest := alert.lines[_LINES:]:
        lines.append(say("more", count=len(rest)))
    body = [
        {"type": "header", "text": blocks.plain(blocks.escaped(title, 150))},
        blocks.section(blocks.plain("\n".join(blocks.escaped(each, 380) for each in lines if each))),
    ]
    owner = one_line(say("owner", owner=alert.owner))
    if problem := alert.problem:
        named = one_line(say("problem", id=problem.id, title=problem.title(settings.language)))
        if problem.state == State.REGRESSED:
            named += f" ({problem.state_in(settings.language)})"
        link = Link(say("open_problem"), problem.link) if problem.link else None
        body.append(blocks.item(Item(owner, [named], link)))
    else:
        body.append(blocks.item(Item(owner, [])))
    if alert.state in ("open", "lasting"):
        body += blocks.mentioned(map(str.strip, alert.owner.split(",")), settings.slack_mentions)
    for each in alert.examples if is_first else ():
        url = scope.review_link(each.trace_id) or scope.experiment.trace_link(each.trace_id)
        link = Link(say("open_example"), url) if url else None
        body.append(blocks.item(Item(f"“{each.question}”", [each.reason] if each.reason else [], link)))
    if foot := alert.link and blocks.link(
        Link(say("open_alert" if has_pages else "open_traces"), alert.link)
    ):
        body.append(blocks.context(foot))
    return blocks.message(title, body)
