"""A digest and its delivery, a release's effect, scorers against people."""

from tracejury.numerals import percent
from tracejury_cli.output import console, note, plain, say, show_table, table
from tracejury_reporter.agreement import ENOUGH, ENOUGH_OF_EACH, Agreement, Confusion
from tracejury_reporter.around import Around, Change, Share
from tracejury_reporter.delivery.by_hand import Sent
from tracejury_reporter.delivery.editions import Edition, Slack
from tracejury_reporter.digest.outline import Outline, Section

LISTED_COMPLETE, LISTED = 20, 5
_COLUMNS = ("both\npassed", "both\nfailed", "only scorer\nfailed", "only people\nfailed", "left\nout")


def show_digest(outline: Outline) -> None:
    say(outline.title, "bold")
    for alert in outline.alerts:
        say(alert, "yellow")
    _show_sections(outline, outline.lead)
    if outline.facts:
        say(f"\n{outline.say('the_day')}", "bold")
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
    _show_sections(outline, outline.sections)
    if outline.link:
        say(f"\n{outline.link.label}: {outline.link.url}", "dim")


def _show_sections(outline: Outline, sections: list[Section]) -> None:
    for section in sections:
        say(f"\n{section.heading}", "bold")
        if section.note:
            say(section.note)
        items, rest = section.first(LISTED_COMPLETE if section.complete else LISTED)
        for rank, item in enumerate(items, 1):
            say(f"{rank:2}. {item.headline}")
            for detail in item.details:
                say(f"    {detail}")
            if item.link:
                say(f"    {item.link.url}", "dim")
        if rest:
            say(f"    {outline.say('more', count=rest)} (--json)", "dim")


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


def show_around(around: Around) -> None:
    periods = " against ".join(f"{first} to {last}" for first, last in (around.after, around.before))
    say(f"{around.experiment}: {periods}", "bold")
    changes = table("", "before", "after", "change, points", "reading")
    for name, change in (("like ratio", around.like_ratio), *around.scorers.items()):
        changes.add_row(
            plain(name), _share(change.before), _share(change.after), _delta(change), change.reading
        )
    show_table(changes)
    say("\nIn brackets: 95% intervals. Whatever else changed in those days shows here too.", "dim")
    if around.incomplete_days:
        say(
            f"Not fully fetched and scored: {plain(', '.join(map(str, around.incomplete_days)), 200)}.",
            "yellow",
        )
    if any(each.scorer_changed for each in around.scorers.values()):
        say("To compare a scorer that changed, run the earlier days again with its new version.", "yellow")
    if around.judge.status != "ok":
        say(
            f"Some of these answers lack the judge's verdicts. {plain(around.judge.error or '', 300)}",
            "yellow",
        )


def _share(share: Share) -> str:
    if share.interval is None:
        return "-"
    return f"{percent(share.rate)} of {share.total:,}\n[{share.interval[0]:.1%}, {share.interval[1]:.1%}]"


def _delta(change: Change) -> str:
    if change.delta is None or change.interval is None:
        return "-"
    return f"{100 * change.delta:+.1f}\n[{100 * change.interval[0]:+.1f}, {100 * change.interval[1]:+.1f}]"


def show_agreement(found: Agreement) -> None:
    say(f"{found.experiment}: answers from {found.first} to {found.last}", "bold")
    none = "None yet. Give them on the review page, or in MLflow as an assessment under a scorer's name."
    _show_confusions("Against people's verdicts", found.reviewers, none)
    _show_confusions("Against users' thumbs, which are about the whole answer", found.thumbs, "None yet.")
    if any(each.too_few and each.compared for each in (*found.reviewers.values(), *found.thumbs.values())):
        needed = f"{ENOUGH} traces, of which people passed {ENOUGH_OF_EACH} and failed {ENOUGH_OF_EACH}"
        say(f"\nToo few: kappa says little before there are {needed}.", "yellow")


def _show_confusions(title: str, scorers: dict[str, Confusion], none: str) -> None:
    say(f"\n{title}", "bold")
    if not any(each.compared + each.left_out for each in scorers.values()):
        say(none)
        return
    made = table("scorer", *_COLUMNS, "agree", "kappa", "")
    for name, each in scorers.items():
        cells = (
            each.both_passed,
            each.both_failed,
            each.only_scorer_failed,
            each.only_people_failed,
            each.left_out,
        )
        kappa = "-" if each.kappa is None else f"{each.kappa:.2f}"
        made.add_row(
            plain(name), *map(str, cells), percent(each.agreement), kappa, "too few" if each.too_few else ""
        )
    console().print(made)
