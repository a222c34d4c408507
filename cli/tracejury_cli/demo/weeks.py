"""Plays the three weeks: the agent logs to MLflow, tracejury scores it, and its team acts on the problems."""

from dataclasses import replace
from datetime import date
from pathlib import Path

from tracejury.days import bounds_ms
from tracejury.errors import Unavailable
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury.tracking.recording import Recording, record_turns, trace_id_for
from tracejury.tracking.trace import Assessment, Experiment
from tracejury_cli import sample
from tracejury_cli.output import note, progress_bar
from tracejury_cli.sample.history import FIXED_ON, day_numbered, history
from tracejury_cli.scoring_days import score_days
from tracejury_cli.waiting import work_off
from tracejury_feedback.assessments import NAME
from tracejury_feedback.catch_up import catch_up
from tracejury_fetcher.app import DayOrder
from tracejury_reporter.digest.scope import Scope
from tracejury_reporter.problems.decisions import Decisions
from tracejury_reporter.problems.detail import accept, load_detail
from tracejury_reporter.problems.listing import list_problems
from tracejury_reporter.problems.upkeep import update_problems
from tracejury_reporter.review.drafts import load_draft, publish_draft
from tracejury_reporter.review.item import load_item
from tracejury_reporter.review.reviews import in_turn
from tracejury_runner.agents.function import Function
from tracejury_runner.app import run_golden
from tracejury_runner.plan import Plan
from tracejury_runner.sets.versions import import_file, version_of

_SET, _TEAM, _CASES_EACH = "stocks", "sample-team", 2
# What the team set out to fix, by a problem's kind and origin.
_FIXED = (("tool", "get_quote"), ("leak", "phone"))


async def play(runtime: Runtime, last: date) -> None:
    settings = runtime.settings
    experiment = await in_thread(runtime.store.experiment, settings.require_experiment(), create=True)
    await in_thread(_log_history, runtime, experiment, last)
    # A scheduled fetch sweeps the earlier days too, so all are scored in one go.
    summaries = await score_days(runtime, DayOrder(last, trigger="periodic"))
    await catch_up(runtime, experiment, last)

    await in_thread(import_file, settings, Path(sample.__file__).with_name("golden.csv"), _SET, None, None)
    await in_thread(_close_fixed_problems, runtime, Scope(experiment, settings, runtime.masker), last)
    plan = Plan(await in_thread(version_of, settings, _SET, None), repeats=2, trigger="periodic")
    outcome = await run_golden(runtime, plan, Function(sample.latest, "sample"), work_off, note, progress_bar)
    if not (outcome.is_clean and all(each.is_clean for each in summaries)):
        raise Unavailable("Some of the demo's answers were not scored: run `tracejury demo` again.")


def _log_history(runtime: Runtime, experiment: Experiment, last: date) -> None:
    """As an app would: its traces, and its users' thumbs on them."""
    exchanges = {
        trace_id_for("demo", number): each for number, each in enumerate(history(last, runtime.settings.zone))
    }
    recordings = [Recording(key, each.turn, each.started_ms, each.tags) for key, each in exchanges.items()]
    record_turns(runtime.store, experiment.id, recordings)
    for trace_id, each in exchanges.items():
        if each.thumb:
            thumb = Assessment(f"a-{trace_id}", NAME, *each.thumb, "HUMAN", each.tags["user_id"])
            runtime.store.add_assessment(trace_id, replace(thumb, updated_ms=each.started_ms + 20_000))


def _close_fixed_problems(runtime: Runtime, scope: Scope, last: date) -> None:
    """Does what a reviewer would have done on the morning of the fixes, with the problems known by then."""
    settings, masker = runtime.settings, runtime.masker
    update_problems(runtime.db, scope)
    fixed_at = bounds_ms(day_numbered(FIXED_ON, last), settings.zone)[0] / 1000
    before = day_numbered(1, last), day_numbered(FIXED_ON - 1, last)
    with in_turn(runtime.db) as connection:
        decisions = Decisions(connection, masker, _TEAM)
        for problem in list_problems(connection, scope, *before).problems:
            if (problem.kind, problem.origin) in _FIXED:
                examples = load_detail(connection, settings, masker, decisions.find(problem.id)).examples
                chosen = examples[:_CASES_EACH]
                items = [load_item(connection, settings, masker, each.trace_id) for each in chosen]
                accept(connection, items, problem.scorer, _TEAM, "", _SET)
                decisions.resolve(problem.id, fixed_at)
        publish_draft(connection, _SET, load_draft(connection, _SET).code, _TEAM)
