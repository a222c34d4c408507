"""A run's or a day's summary."""

from collections.abc import Sequence
from datetime import date

from tracejury.db.queries.accounting import Accounting
from tracejury.db.states import Reason, State
from tracejury.numerals import number, percent
from tracejury.tally import Tally
from tracejury.verdict import Kind
from tracejury_cli.output import note, plain, print_json, say, show_table, table
from tracejury_reporter.summary import Summary


def accounting_line(accounting: Accounting) -> str:
    reasons = ", ".join(f"{reason} {count}" for reason, count in accounting.skipped.most_common())
    return (
        f"found {accounting.found} = scored {accounting.scored}"
        f" + skipped {accounting.skipped.total()}{reasons and f' ({reasons})'}"
        f" + failed {accounting.failed} + pending {accounting.pending}"
    )


def show_status(summary: Summary | None, day: date, as_json: bool) -> None:
    if summary is None or not summary.accounting.found:
        note(f"No trace of {day} has been fetched: `tracejury run --date {day}` does that.")
    if as_json:
        print_json(summary.as_json() if summary else {"date": day, "run_id": None, **Accounting().as_json()})
    elif summary:
        show_summary(summary, "the whole day")


def show_summary(summary: Summary, heading: str) -> None:
    say(f"{summary.experiment.name}, {summary.day}: {heading}", "bold")
    say(accounting_line(summary.accounting))
    show_tallies(summary.tallies)
    if summary.worst:
        say("\nWorst failures", "bold")
    for rank, failure in enumerate(summary.worst, 1):
        say(f"{rank}. {plain(failure.question or '(text expired)', 100)}")
        for scorer, reason in failure.reasons.items():
            say(f"   {scorer}: {plain(reason, 200)}", "red")
        say(f"   {failure.link or failure.trace_id}", "dim")
    if notes := _notes(summary):
        say("\n" + "\n".join(notes), "yellow")


def show_tallies(tallies: Sequence[Tally]) -> None:
    rates = table("scorer", "rate", "passed", "failed", "n/a", "no evidence", "errored", "no judge")
    measures = table("measurement", "mean", "known", "unknown")
    for each in tallies:
        if each.kind == Kind.MEASUREMENT or each.measured:
            mean = "-" if each.mean is None else number(each.mean)
            measures.add_row(each.scorer, mean, str(each.measured), str(each.absent + each.errored))
        if each.kind != Kind.MEASUREMENT and (each.rate is not None or not each.measured):
            counts = (
                each.passed,
                each.failed,
                each.not_applicable,
                each.not_assessable,
                each.errored,
                each.absent,
            )
            rates.add_row(each.scorer, percent(each.rate), *map(str, counts))
    show_table(rates)
    show_table(measures)


def _notes(summary: Summary) -> list[str]:
    accounting, notes = summary.accounting, []
    for cause in summary.causes:
        if cause.state == State.SKIPPED and cause.example:
            real = accounting.found - accounting.skipped[Reason.GOLDEN]
            nothing = accounting.skipped[cause.reason] == real
            lead = f"0 of {real} scored" if nothing else f"{cause.count} skipped, for example"
            notes.append(f"{lead}: {plain(cause.example, 400)}")
        elif cause.reason == Reason.NO_SCORER:
            notes.append(f"{cause.count} pending. {cause.example}")
        elif cause.reason == Reason.IN_PROGRESS:
            notes.append(f"{cause.count} still running; a later fetch scores them.")
        elif cause.state == State.PENDING and cause.reason == Reason.VERDICT_ERRORED:
            notes.append(f"{cause.count} pending with an errored verdict, for example {cause.example}")
    notes += [f"Set aside: {trace_id}: {plain(cause, 300)}" for trace_id, cause in summary.set_aside.items()]
    if summary.set_aside:
        notes.append("`tracejury retry` tries what was set aside again.")
    if summary.unwritten:
        notes.append(f"The verdicts of {summary.unwritten} traces are stored, but not yet in MLflow.")
    if summary.judge.status == "not_configured":
        notes.append(str(summary.judge.error))
    elif summary.judge.error:
        notes.append(f"{summary.judge.error} The next run asks only for the missing verdicts.")
    return notes
