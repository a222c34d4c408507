"""What `golden run` prints."""

from typing import Any

from tracejury.golden.report import Report
from tracejury_cli.gates import show_gate
from tracejury_cli.output import plain, say
from tracejury_cli.views.attempts import show_rates, spending_lines
from tracejury_cli.views.summary import show_tallies
from tracejury_runner.finishing import Outcome

_CASES_SHOWN = 20


def golden_json(outcome: Outcome) -> dict[str, Any]:
    return {
        **outcome.report.as_json(),
        "gate": {"passed": not outcome.objections, "reasons": outcome.objections} if outcome.gate else None,
        "traces": outcome.accounting.as_json(),
        "untraced": outcome.untraced,
        "scorers": {each.scorer: each.as_json() for each in outcome.tallies},
    }


def show_golden(outcome: Outcome) -> None:
    report, run = outcome.report, outcome.report.run
    heading = f"{run.set_name} v{run.version}, variant {run.variant}: run {run.id}"
    say(heading, "bold")
    show_rates(report)
    show_tallies([each for each in outcome.tallies if each.mean is not None or each.errored or each.labels])
    _show_cases(outcome)
    say("\n" + "\n".join(_changes(report) + spending_lines(report)))
    if link := outcome.experiment.run_link(run.id):
        say(f"In MLflow: {link}")
    if notes := _notes(outcome):
        say("\n" + "\n".join(notes), "yellow")
    if report.is_unanswered:
        say(f"\n{unanswered(report)}", "red")
    if outcome.gate:
        show_gate(outcome.objections)


def unanswered(report: Report) -> str:
    return (
        f"Every call to the agent failed, so this run says nothing of its answers: check that it is up, "
        f"and its address. {plain(report.attempts[0].why, 300)}"
    )


def _show_cases(outcome: Outcome) -> None:
    report = outcome.report
    bad = [case for case, made in report.by_case.items() if not all(each.success for each in made)]
    bad.sort(key=lambda case: case not in report.changes.newly_failing)
    if bad:
        say("\nCases that did not always succeed", "bold")
    for case in bad[:_CASES_SHOWN]:
        made = report.by_case[case]
        worst = min(made, key=lambda each: [False, None, True].index(each.success))
        word = "flaky" if case in report.flaky else "undecided" if worst.success is None else "failed"
        say(f"{plain(case, 80)}: {word}, {report.cases[case].successes} of {len(made)} succeeded")
        say(f"   {plain(outcome.questions[case], 100)}")
        say(f"   {plain(worst.why, 300)}", "red")
        for trace_id in worst.trace_ids or []:
            say(f"   {outcome.experiment.trace_link(trace_id) or trace_id}", "dim")
    if len(bad) > _CASES_SHOWN:
        say(f"and {len(bad) - _CASES_SHOWN} more; --json and --junit list them all")


def _changes(report: Report) -> list[str]:
    if not (before := report.baseline):
        return ["No earlier run to compare with."]
    failing, fixed = (plain(", ".join(cases), 400) or "none" for cases in report.changes)
    since = f"Since run {before.id} (v{before.version}, variant {before.variant})"
    caveat = [f"  but {report.rule_change}"] if report.rule_change else []
    return [f"{since}:", f"  newly failing: {failing}", f"  newly fixed: {fixed}", *caveat]


def _notes(outcome: Outcome) -> list[str]:
    report = outcome.report
    notes = [report.unchecked] if report.unchecked else []
    if count := len(report.open_ended):
        notes.append(f"Open-ended cases ({count}) succeed on format alone, which is not quality.")
    failed = {each.scorer: each.failed for each in outcome.tallies}
    if failed.get("exact_match") and failed.get("format_valid"):
        notes.append(
            f"Replies that fail format_valid ({failed['format_valid']}) may fail exact_match though they are "
            "right. Have the agent end with a `FINAL ANSWER:` line, or use the grader correctness."
        )
    if (count := sum(each.agent_failed for each in report.attempts)) and not report.is_unanswered:
        notes.append(f"Attempts to which the agent gave no answer ({count}) count as failed.")
    if outcome.untraced and (outcome.expects_traces or report.count(None)):
        notes.append(
            f"No trace of the agent's own was found for {outcome.untraced} of its answers, so only the "
            "replies were scored, and a trace that it did make counts as production. To link them, return "
            "the trace's id as `trace_id` or in the X-MLflow-Trace-Id header, or record X-Request-Id in the "
            "trace and give the experiment that the agent logs to as --experiment. For an agent that does "
            "not trace, set agent_trace_wait = 0."
        )
    if count := report.count(None):
        then = (
            "Their graders find nothing to judge by: let them see the agent's steps, or change those cases."
        )
        again = "The same command grades them anew without calling the agent again."
        notes.append(
            f"Undecided attempts ({count}) are in no rate. {then if report.run.finished_at else again}"
        )
    elif count := outcome.accounting.pending + outcome.accounting.failed:
        notes.append(
            f"Every attempt is decided, but traces ({count}) lack other verdicts: `tracejury retry`."
        )
    return notes
