"""Before and after a release."""

from tracejury.numerals import percent
from tracejury_cli.output import plain, say, show_table, table
from tracejury_reporter.around import Around, Change, Share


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
