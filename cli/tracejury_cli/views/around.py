"""Before and after a release."""

from tracejury_cli.output import console, plain
from tracejury_cli.views.summary import table
from tracejury_reporter.around import Around, Change, Share
from tracejury_reporter.digest.figures import percent


def show_around(around: Around) -> None:
    out = console()
    periods = " against ".join(f"{first} to {last}" for first, last in (around.after, around.before))
    out.print(f"{plain(around.experiment)}: {periods}\n", style="bold", soft_wrap=True)
    changes = table("", "before", "after", "change, points", "reading")
    for name, change in (("like ratio", around.like_ratio), *around.scorers.items()):
        changes.add_row(
            plain(name), _share(change.before), _share(change.after), _delta(change), change.reading
        )
    out.print(changes)
    out.print(
        "\nIn brackets: 95% intervals. Whatever else changed in those days shows here too.", style="dim"
    )
    notes = []
    if around.incomplete_days:
        notes.append(
            f"Not fully fetched and scored: {plain(', '.join(map(str, around.incomplete_days)), 200)}."
        )
    if any(each.scorer_changed for each in around.scorers.values()):
        notes.append("To compare a scorer that changed, run the earlier days again with its new version.")
    if around.judge.status != "ok":
        notes.append(
            f"Some of these answers lack the judge's verdicts. {plain(around.judge.error or '', 300)}"
        )
    for each in notes:
        out.print(each, style="yellow", soft_wrap=True)


def _share(share: Share) -> str:
    if share.interval is None:
        return "-"
    return f"{percent(share.rate)} of {share.total:,}\n[{share.interval[0]:.1%}, {share.interval[1]:.1%}]"


def _delta(change: Change) -> str:
    if change.delta is None or change.interval is None:
        return "-"
    return f"{100 * change.delta:+.1f}\n[{100 * change.interval[0]:+.1f}, {100 * change.interval[1]:+.1f}]"
