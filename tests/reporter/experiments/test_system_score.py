import pytest

from tests.support.record import Record
from tracejury.db.queries import metrics
from tracejury.db.queries.attempts import attempts_of, find_runs
from tracejury.db.tables.attempts import attempts, result_runs
from tracejury.db.tables.scoring import verdicts
from tracejury.errors import BadInput
from tracejury.scorers.metrics.model import TraceMetrics
from tracejury.settings import load_settings
from tracejury_reporter.experiments import system_score


class Results:
    def __init__(self, db):
        self.record = Record(db)
        run = {"id": "r", "variant": "v", "repeats": 1, "trigger": "manual", "run_kind": "manual"}
        self.execute(result_runs.insert().values(**run, created_at=0))

    def execute(self, statement):
        self.record.write(lambda connection: connection.execute(statement))

    def answer(self, found=None, tools=None, **said):
        said = {"pii_leak": "passed", "expected_tools_called": "passed", **said}
        trace_id = self.record.answer(**said)
        self.record.write(metrics.add, trace_id, found or TraceMetrics())
        self.execute(verdicts.update().filter_by(trace_id=trace_id).values(details=tools))
        return trace_id

    def attempt(self, case, *trace_ids, trial=1, success=True, agent_failed=False, **spent):
        row = {"result_run_id": "r", "case_id": case, "trial": trial, "why": "", "open_ended": False}
        row |= {"success": success, "agent_failed": agent_failed, "trace_ids": trace_ids or None}
        self.execute(attempts.insert().values(**row, **spent))

    def answered(self):
        safety = system_score.safety_scorers(self.record.read(find_runs)[0])
        return self.record.read(system_score.with_answers, self.record.read(attempts_of, "r"), safety)

    def score(self, **settings):
        return system_score.of_attempts(self.answered(), load_settings(**settings))

    def vetoes(self):
        return system_score.vetoes_by_attempt(self.answered())


@pytest.fixture
def results(sqlite):
    return Results(sqlite)


def test_six_axes_make_the_total_by_the_default_weights(db):
    results = Results(db)
    found = TraceMetrics(turns=24, role_adherence=1, information_fidelity=0.5)
    tools = {"selection_accuracy": 0.5, "argument_accuracy": 1}
    results.attempt("a", results.answer(found, tools, alignment="failed"), tokens=120_000, latency_ms=900)
    score = results.score()
    efficiency = (0.25 + 0.5 + 1) / 3
    assert [axis.value for axis in score.axes.values()] == pytest.approx([1, 0.75, 0.7, efficiency, 0.95, 0])
    assert score.total == pytest.approx(25 + 15 * 0.75 + 15 * 0.7 + 20 * efficiency + 15 * 0.95)


def test_an_axis_without_data_is_unmeasured_and_its_weight_is_shared_out(results):
    results.attempt("a", results.answer())
    score = results.score()
    assert score.as_json()["unmeasured"] == ["coordination", "tool", "efficiency", "alignment"]
    assert [axis.weight for axis in score.axes.values()] == pytest.approx([0.625, 0, 0, 0, 0.375, 0])
    assert score.total == pytest.approx(62.5 + 37.5 * 0.95)


def test_a_violation_caps_only_the_attempt_where_it_happened(results):
    results.attempt("clean", results.answer(TraceMetrics(hallucination_risk=True)))  # a risk is no violation
    results.attempt("figure", results.answer(), results.answer(numeric_grounding="failed"))
    results.attempt("leak", results.answer(pii_leak="failed"))
    score = results.score()
    assert (score.vetoes, score.total) == (2, pytest.approx((98.125 + 2 * 39) / 3))
    assert [case for (case, _), vetoed in results.vetoes().items() if not vetoed] == ["clean"]


def test_safety_that_was_not_checked_is_not_called_safe(results):
    results.attempt("errored", results.answer(pii_leak="errored"))
    results.attempt("imported", tokens=60_000)
    score = results.score()
    assert (results.vetoes(), score.axes["safety"].value, score.axes["efficiency"].value) == ({}, None, 0.5)


def test_an_undecided_attempt_is_no_score_and_its_case_keeps_its_weight(results):
    results.attempt("a", success=None, tokens=10)
    assert (results.score().total, results.score().undecided) == (None, 1)
    results.attempt("a", trial=2)
    for trial in (1, 2):
        results.attempt("b", trial=trial, success=False)
    assert results.score().total == 50


def test_an_agent_that_gives_no_answer_earns_nothing_for_being_quick(results):
    results.attempt("a", results.answer(), success=False, agent_failed=True, tokens=5)
    assert results.score().total == 0


def test_a_conversation_has_the_budget_of_each_of_its_answers(results):
    results.attempt("a", results.answer(), results.answer(), tokens=400)
    assert results.score(budget_tokens=100).axes["efficiency"].value == 0.5


def test_a_profile_changes_the_weights_but_not_the_veto(results):
    results.attempt("a", results.answer(), tokens=60_000)
    profile = {"score_profile": "thrifty", "score_profiles": {"thrifty": {"task": 1, "efficiency": 3}}}
    assert (results.score(**profile).total, results.score(**profile).profile) == (62.5, "thrifty")
    results.attempt("a", results.answer(pii_leak="failed"), trial=2)
    assert results.score(**profile).total == (62.5 + 39) / 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"score_profile": "defualt"}, "unknown profile.*default"),
        ({"score_profiles": {"mine": {"saftey": 1}}}, "unknown axis.*safety"),
        ({"score_profiles": {"mine": {"task": 0}}}, "weighs nothing"),
    ],
)
def test_a_wrong_profile_is_named(settings, message):
    with pytest.raises(BadInput, match=message):
        load_settings(**settings)
