"""A day's or a run's summary: what `status`, `run`, `fetch` and a dry run print."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from tracejury.db.queries.accounting import NO_JUDGE, Accounting
from tracejury.db.queries.live import LiveLag
from tracejury.db.states import Reason, State
from tracejury.numerals import dollars, number, percent
from tracejury.tally import Tally
from tracejury.verdict import Kind
from tracejury_cli.output import note, plain, print_json, say, show_table, table
from tracejury_reporter.summary import WORST, Summary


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
    live = summary.live if summary else None
    if as_json:
        figures = summary.as_json() if summary else {"date": day, "run_id": None, **Accounting().as_json()}
        print_json({**figures, "live": live and live._asdict()})
    elif summary:
        show_summary(summary, "the whole day")
        if live:
            say(f"\n{live_line(live)}", "" if live.running else "yellow")


def live_line(live: LiveLag) -> str:
    line = f"Live: listed up to {_duration(live.lag_seconds)} ago"
    if live.waiting:
        line += f"; {live.waiting:,} waiting for a scorer, for up to {_duration(live.longest_wait_seconds)}"
    return f"{line}." if live.running else f"{line}. No live fetcher is at work."


def _duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds < 120 else ("min", 60) if seconds < 7200 else ("h", 3600)
    return f"{seconds / size:,.0f} {unit}"


def show_summary(summary: Summary, heading: str) -> None:
    say(f"{summary.experiment.name}, {summary.day}: {heading}", "bold")
    say(accounting_line(summary.accounting))
    whole = summary.conversations
    if whole.judged or whole.waiting or whole.pending or whole.failed:
        say(
            f"the day's conversations: judged {whole.judged}, not yet quiet {whole.waiting},"
            f" failed {whole.failed}, pending {whole.pending}"
        )
    if whole.error:
        say(f"A conversation lacks a verdict; the next run asks again: {plain(whole.error, 300)}", "yellow")
    show_tallies(summary.tallies)
    if summary.worst:
        say("\nWorst failures", "bold")
    for rank, failure in enumerate(summary.worst, 1):
        say(f"{rank}. {plain(failure.question or '(text expired)', 100)}")
        for scorer, reason in failure.reasons.items():
            say(f"   {scorer}: {plain(reason, 200)}", "red")
        say(f"   {failure.link or failure.trace_id}", "dim")
    _show_crashes(summary)
    if notes := _notes(summary):
        say("\n" + "\n".join(notes), "yellow")


def _show_crashes(summary: Summary) -> None:
    counts = summary.crash_counts
    if counts.crashed:
        share = f"{percent(counts.rate)} ({counts.crashed:,} of {counts.total:,})"
        say(f"\nCrashes: {share} ended in an error, and are skipped for having no answer", "bold")
    for rank, (trace_id, _, question, crash) in enumerate(summary.crashes[:WORST], 1):
        say(f"{rank}. {plain(question or '(no question is kept)', 100)}")
        say(f"   {crash_line(crash.step, crash.error)}", "red")
        say(f"   {summary.experiment.trace_link(trace_id) or trace_id}", "dim")


def crash_line(step: str | None, error: str) -> str:
    return (f"in {plain(step, 60)}: " if step else "") + plain(error or "the error is not known", 200)


def show_tallies(tallies: Sequence[Tally]) -> None:
    rates = table("scorer", "rate", "passed", "failed", "n/a", "no evidence", "errored", "no judge")
    measures = table("measurement", "mean", "known", "unknown")
    labels = table("scorer", "label", "answers")
    for each in tallies:
        for label, count in _label_counts(each):
            labels.add_row(each.scorer, plain(label), f"{count:,}")
        if each.kind == Kind.MEASUREMENT or each.measured:
            mean = "-" if each.mean is None else number(each.mean)
            measures.add_row(each.scorer, mean, str(each.measured), str(each.absent + each.errored))
        if each.kind != Kind.MEASUREMENT and (each.rate is not None or not (each.measured or each.labels)):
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
    for each in tallies:
        if each.is_one_sided and each.passed + each.failed:
            owed = each.absent + each.errored
            why = "the judge's verdicts are missing" if owed else "this run has part of the day; see `status`"
            say(f"{plain(each.scorer)} has no rate: code decides some of its verdicts, and {why}.", "dim")
    show_table(measures)
    show_table(labels)


def _label_counts(tally: Tally, most: int = 10) -> list[tuple[str, int]]:
    """The commonest labels, then what else the scorer said, so that the counts add up to its answers."""
    others = {"(other labels)": sum(count for _, count in tally.commonest[most:])}
    if tally.only_labels:
        others |= {"(n/a)": tally.not_applicable, "(no evidence)": tally.not_assessable}
        others |= {"(errored)": tally.errored, "(no judge)": tally.absent}
    return [*tally.commonest[:most], *((name, count) for name, count in others.items() if count)]


def _notes(summary: Summary) -> list[str]:
    accounting, unread, notes = summary.accounting, summary.unread, []
    if unread:
        is_all = unread.count == unread.total
        lead = f"0 of {unread.total} scored" if is_all else f"{unread.count} of {unread.total} skipped"
        notes.append(f"Warning: {lead}: {plain(unread.cause, 400)}.")
        if unread.settings:
            notes.append(f"They can be read with {plain(unread.settings, 400)} in tracejury.toml.")
    for cause in summary.causes:
        if unread and (cause.example or "").startswith(unread.cause):
            continue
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
    if summary.overridden:
        notes.append(
            f"Other programs' assessments overridden: {summary.overridden:,}. MLflow keeps them uncounted."
        )
    if summary.judge.status == "not_configured":
        notes.append(str(summary.judge.error))
    elif summary.judge.error:
        notes.append(f"{summary.judge.error} The next run asks only for the missing verdicts.")
    return notes


def show_runs(summaries: Sequence[Summary], as_json: bool) -> None:
    """The day that was asked for, then any swept day that had work."""
    if as_json:
        _as_json(summaries)
        return
    first, *swept = summaries
    show_summary(first, f"run {first.run_id}" if first.run_id else "nothing to score, so no run was made")
    if first.spend.calls:
        cost = "cost unknown" if first.spend.cost_usd is None else dollars(first.spend.cost_usd)
        tokens = first.spend.prompt_tokens + first.spend.completion_tokens
        say(f"\nJudging: {first.spend.calls:,} calls, {tokens:,} tokens, {cost}")
    if link := first.run_id and first.experiment.run_link(first.run_id):
        say(f"In MLflow: {link}")
    for each in swept:
        if each.run_id or not each.is_clean:
            say(f"Swept {each.day}: {accounting_line(each.accounting)}")


def show_fetches(summaries: Sequence[Summary], as_json: bool) -> None:
    if as_json:
        _as_json(summaries)
        return
    for each in [summaries[0], *(swept for swept in summaries[1:] if swept.run_id)]:
        outcome = f"queued as run {each.run_id}" if each.run_id else "nothing to score, so no run was made"
        heading = f"{plain(each.experiment.name)}, {each.day}: {outcome}"
        say(f"{heading}\n{accounting_line(each.accounting)}")


def _as_json(summaries: Sequence[Summary]) -> None:
    print_json({**summaries[0].as_json(), "swept": [each.as_json() for each in summaries[1:]]})


def show_dry_run(preview: dict[str, Any]) -> None:
    say(f"{preview['experiment']}, {preview['date']}: dry run, nothing written", "bold")
    say(accounting_line(Accounting.from_json(preview)))
    say(
        f"Would score {preview['would_score']}. Of {preview['sampled']} read as a sample, "
        f"{preview['sampled_with_answer']} have a question and an answer."
    )
    for turn in preview["turns"]:
        say(f"\n{turn['trace_id']}")
        if "skipped" in turn:
            say(f"  skipped:  {plain(turn['skipped'], 400)}")
        else:
            say(f"  question: {plain(turn['question'], 160)}")
            say(f"  answer:   {plain(turn['answer'], 160)}")
            say(f"  tools:    {plain(', '.join(turn['tools']), 160) or 'none'}")
    if judge := preview["judge"]:
        cost = judge["cost_usd"]
        say(f"\nJudge: about {judge['calls']:,} calls and {judge['prompt_tokens']:,} prompt tokens.")
        say(f"Estimated cost: {'unknown (the model has no listed price)' if cost is None else dollars(cost)}")
    else:
        say(f"\n{NO_JUDGE}")
