"""A judge's exam: its misses, its accuracy by scorer and language, and the cost."""

from collections import Counter
from itertools import chain, groupby, zip_longest

from tracejury.numerals import dollars, percent
from tracejury_cli.output import plain, say, show_table, table
from tracejury_scorer.exam.results import Accuracy, Results

_LISTED = 20
_NAMES = {"en": "English", "ko": "Korean", "near_miss": "near misses", "planted": "planted instructions"}


def show_exam(results: Results) -> None:
    _show_misses(results)
    languages = results.values("language")
    made = table("scorer", "accuracy", *(_NAMES[each] for each in languages), "unanswered")
    rows = {name: {"scorer": name} for name in results.values("scorer")}
    rows["all"] = {}
    rows |= {f"  {_NAMES[kind]}": {"kind": kind} for kind in ("near_miss", "planted")}
    for title, of in rows.items():
        whole, parts = results.accuracy(**of), (results.accuracy(**of, language=each) for each in languages)
        made.add_row(title, _share(whole), *map(_share, parts), str(whole.unanswered))
    show_table(made)
    spend = results.spend
    cost = "cost unknown" if spend.cost_usd is None else dollars(spend.cost_usd)
    say(f"\nJudging: {spend.calls:,} calls, {spend.prompt_tokens + spend.completion_tokens:,} tokens, {cost}")
    for cause, count in Counter(each.verdict.reason for each in results.unanswered).most_common(3):
        say(f"{count} unanswered, and not counted as wrong: {plain(cause, 300)}", "yellow")
    mark = f"{results.pass_mark * 100:g}%"
    if results.result == "failed":
        say(f"{results.model} fails: under {mark} on {', '.join(results.failing)}.", "bold red")
    elif results.result == "passed":
        say(f"{results.model} passes: at least {mark} on each scorer.", "bold green")
    else:
        say(f"No result for {results.model}: too many cases went unanswered. Run the test again.", "bold")


def _show_misses(results: Results) -> None:
    """Of many, some of each scorer."""
    by_scorer = (list(group) for _, group in groupby(results.misses, lambda each: each.case.scorer))
    listed = {each.case.id for each in [*filter(None, chain(*zip_longest(*by_scorer)))][:_LISTED]}
    for case, verdict, _ in (each for each in results.misses if each.case.id in listed):
        say(f"{case.id}: {verdict.status}, but should have {case.expect}. {case.why}", "bold")
        say(f"  question: {plain(case.question, 160)}")
        if "answer" in case.model_fields_set:
            say(f"  answer:   {plain(case.answer, 160)}")
        say(f"  judge:    {plain(verdict.reason, 200) or '(no reason)'}")
    if more := len(results.misses) - len(listed):
        say(f"... and {more} more misses; --json gives them all.")


def _share(accuracy: Accuracy) -> str:
    answered = accuracy.right + accuracy.wrong
    return f"{percent(accuracy.rate)} ({accuracy.right}/{answered})" if answered else "-"
