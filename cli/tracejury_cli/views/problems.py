"""Problems, for a terminal."""

from tracejury_cli.output import plain, say
from tracejury_reporter.problems.detail import Detail
from tracejury_reporter.problems.listing import Listing
from tracejury_reporter.problems.model import Problem

_LISTED, _WIDTH = 20, 160


def show_listing(listing: Listing, language: str) -> None:
    count = f"{listing.total:,} problem{'' if listing.total == 1 else 's'}"
    say(f"{count} from {listing.first} to {listing.last}", "bold")
    for problem in listing.problems[:_LISTED]:
        say()
        _show(problem, language)
    if listing.problems[_LISTED:]:
        say(f"\nand {listing.total - _LISTED:,} more (--json)", "dim")
    if listing.stragglers:
        say(f"\nFailed or disliked answers in no problem: {len(listing.stragglers):,}")
    if listing.problems:
        say(f"\nFor examples: tracejury problems show {listing.problems[0].id}", "dim")


def show_heading(detail: Detail, language: str) -> None:
    _show(detail.problem, language)
    if detail.merged:
        say(f"      Merged into it: {', '.join(map(str, detail.merged))}")
    if detail.recurred is not None:
        say(f"      Answers that have had it since it was resolved: {detail.recurred:,}")


def show_detail(detail: Detail, language: str) -> None:
    show_heading(detail, language)
    daily = {day: count for day, count in detail.listing.daily(detail.problem).items() if count}
    say(
        f"\n{'Answers' if daily else 'No answers'} from {detail.listing.first} to {detail.listing.last}",
        "bold",
    )
    for day, count in daily.items():
        say(f"  {day} {count:6,} {'█' * max(1, 40 * count // max(daily.values()))}")
    if detail.examples:
        say("\nExamples", "bold")
    for example in detail.examples:
        say(f"  {example.day} {example.trace_id}", "dim")
        for text in filter(None, [example.question, example.reason]):
            say(f"    {plain(text, _WIDTH)}")
    if detail.cases:
        say("\nGolden cases", "bold")
    for case in detail.cases:
        say(f"  {case.set_name} {case.id}: {case.state.replace('_', ' ')}")


def _show(problem: Problem, language: str) -> None:
    say(f"{problem.id:4}  {plain(problem.title(language), 2 * _WIDTH)}", "bold")
    seen = [f"{problem.first_seen} to {problem.last_seen}"] if problem.first_seen else []
    facts = [problem.state_in(language), problem.counts(language), *seen, f"owner: {problem.owner}"]
    say(f"      {' · '.join(facts)}")
    if problem.concentrated_in:
        say(f"      {plain(problem.concentrated_in.worded(language), 3 * _WIDTH)}")
