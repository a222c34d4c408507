"""Scorers against people."""

from rich.console import Console

from tracejury_cli.output import console, plain
from tracejury_cli.views.summary import table
from tracejury_reporter.agreement import ENOUGH, ENOUGH_OF_EACH, Agreement, Confusion
from tracejury_reporter.digest.figures import percent

_COLUMNS = ("both\npassed", "both\nfailed", "only scorer\nfailed", "only people\nfailed", "left\nout")


def show_agreement(found: Agreement) -> None:
    out = console()
    out.print(f"{plain(found.experiment)}: answers from {found.first} to {found.last}", style="bold")
    none = "None yet. Give them on the review page, or in MLflow as an assessment under a scorer's name."
    _show(out, "Against people's verdicts", found.reviewers, none)
    _show(out, "Against users' thumbs, which are about the whole answer", found.thumbs, "None yet.")
    if any(each.too_few and each.compared for each in (*found.reviewers.values(), *found.thumbs.values())):
        needed = f"{ENOUGH} traces, of which people passed {ENOUGH_OF_EACH} and failed {ENOUGH_OF_EACH}"
        out.print(f"\nToo few: kappa says little before there are {needed}.", style="yellow", soft_wrap=True)


def _show(out: Console, title: str, scorers: dict[str, Confusion], none: str) -> None:
    out.print(f"\n{title}", style="bold")
    if not any(each.compared + each.left_out for each in scorers.values()):
        out.print(none, soft_wrap=True)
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
    out.print(made)
