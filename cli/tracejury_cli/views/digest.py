"""A digest in the terminal, and what became of its delivery."""

from tracejury_cli.output import note, say, show_table, table
from tracejury_reporter.delivery.by_hand import Sent
from tracejury_reporter.delivery.editions import Edition, Slack
from tracejury_reporter.digest.outline import Outline

LISTED_COMPLETE, LISTED = 20, 5


def show_digest(outline: Outline) -> None:
    say(outline.title, "bold")
    for alert in outline.alerts:
        say(alert, "yellow")
    for fact in outline.facts:
        say(fact)
    if outline.owners:
        say(outline.owners_line)
    if outline.rates:
        rates = table(*outline.rate_titles)
        rates.columns[-1].justify = "left"
        for row in outline.rates:
            rates.add_row(*row)
        show_table(rates)
    for section in outline.sections:
        say(f"\n{section.heading}", "bold")
        items, rest = section.first(LISTED_COMPLETE if section.complete else LISTED)
        for rank, item in enumerate(items, 1):
            say(f"{rank:2}. {item.headline}")
            for detail in item.details:
                say(f"    {detail}")
            if item.link:
                say(f"    {item.link.url}", "dim")
        if rest:
            say(f"    {outline.say('more', count=rest)} (--json)", "dim")
    if outline.link:
        say(f"\n{outline.link.label}: {outline.link.url}", "dim")


def note_delivery(edition: Edition | None, sent: Sent | None) -> None:
    """A digest that is stuck or refused is mentioned whether or not this command sent it."""
    if sent is None:
        if edition and edition.slack in (Slack.OWED, Slack.REFUSED):
            note(_state(edition))
        return
    for each in sent.earlier:
        note(_state(each))
    if sent.before:
        note(f"{_name(sent.edition)} was posted to Slack before; --resend posts it again.")
    else:
        note(_state(sent.edition))
    if sent.edition.published_at is None:
        note(f"{_name(sent.edition)} is not on NATS yet; the reporter, or this command again, publishes it.")


def _name(edition: Edition) -> str:
    return f"The {'' if edition.final else 'partial '}digest of {edition.day}"


def _state(edition: Edition) -> str:
    if edition.slack == Slack.POSTED:
        return f"{_name(edition)} is posted to Slack."
    if edition.slack == Slack.REFUSED:
        return f"{_name(edition)} was not posted. {edition.slack_error}"
    waits = f"{_name(edition)} is kept until the reporter, or the next `report --send`, can post it."
    return f"{edition.slack_error or ''} {waits}".strip()
