"""Scorers against people."""

from tracejury.numerals import percent
from tracejury_cli.output import console, plain, say, table
from tracejury_reporter.agreement import ENOUGH, ENOUGH_OF_EACH, Agreement, Confusion

_COLUMNS = ("both\npassed", "both\nfailed", "only scorer\nfailed", "only people\nfailed", "left\nout")


def show_agreement(found: Agreement) -> None:
    say(f"{found.experiment}: answers from {found.first} to {found.last}", "bold")
    none = "None yet. Give them on the review page, or in MLflow as an assessment under a scorer's name."
    _show("Against people's verdicts", found.reviewers, none)
    _show("Against users' thumbs, which are about the whole answer", found.thumbs, "None yet.")
    if any(each.too_few and each.compared for each in (*found.reviewers.values(), *found.thumbs.values())):
        needed = f"{ENOUGH} traces, of which people passed {ENOUGH_OF_EACH} and failed {ENOUGH_OF_EACH}"
        say(f"\nToo few: kappa says little before there are {needed}.", "yellow")


def _show(title: str, scorers: dict[str, Confusion], none: str) -> None:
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
