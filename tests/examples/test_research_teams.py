"""The worked example, with a scripted model. It shows that the parts fit, and nothing about real models."""

import csv
import importlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.agent import fault
from tests.support.researcher import ScriptedResearcher
from tracejury.errors import BadInput
from tracejury_runner.agents.base import AgentRefused, Throttled
from tracejury_runner.agents.raised import meaning_of

pytest.importorskip("autogen_agentchat", reason="`make test-example` runs these, in a venv with AutoGen")

EXAMPLE = Path(__file__).parents[2] / "examples" / "research-teams"
CASES = {row["id"]: row for row in csv.DictReader((EXAMPLE / "cases.csv").read_text().splitlines())}
TOPOLOGIES = ["solo", "pipeline", "orchestrator", "critic"]


@pytest.fixture
def model(monkeypatch):
    with ScriptedResearcher() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        yield server


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """The example's files, to be changed freely, as the working directory."""
    shutil.copytree(EXAMPLE, tmp_path, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    monkeypatch.syspath_prepend(EXAMPLE)
    return tmp_path


@pytest.fixture
def ask(model, copy, store, experiment, monkeypatch):
    """Asks a variant, and gives what tracejury reads from the trace in MLflow: the turn and its metrics."""
    import mlflow

    from tracejury.formats import Reader
    from tracejury.masking import Masker
    from tracejury.scorers.metrics.figures import TurnFigures
    from tracejury.scorers.metrics.measure import measure
    from tracejury.scorers.prices import read_prices
    from tracejury.settings import load_settings

    monkeypatch.setenv("RESEARCH_SPEC", "variants/solo.yaml")
    monkeypatch.setenv("TRACEJURY_EXPERIMENT", experiment.name)
    agent, settings = importlib.import_module("agent"), load_settings()
    mlflow.set_experiment(experiment.name)

    async def ask(variant, question):
        reply = await agent.research(question, agent.read_spec(copy / "variants" / f"{variant}.yaml"))
        mlflow.flush_trace_async_logging()
        turn = Reader(settings).read(store.trace(reply["trace_id"]))
        assert turn.answer == reply["messages"][0]["content"]
        return turn, measure(TurnFigures(turn, settings), [], read_prices(None), Masker("a key for tests"))

    return ask


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_one_command_runs_both_variants_and_enters_the_comparison(
    model, mlflow_url, cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_url)
    options = ["--model", "scripted", "--repeats", "1", "--home", tmp_path / "home"]
    done = subprocess.run([sys.executable, EXAMPLE / "run.py", *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Invariants: all 0" in done.stdout
    assert {request.body["model"] for request in model.requests} == {"scripted"}

    [entry] = json.loads(cli("ledger", "--json").stdout)["entries"]
    assert (entry["decision"], entry["hypothesis"][:17]) == ("promoted", "Demoting inactive")
    made = json.loads(cli("compare", "baseline@scripted", "solo@scripted", "--json", "--no-record").stdout)
    assert made["change"] == [{"setting": "search.demote_inactive", "a": False, "b": True, "diff": []}]
    decoyed = {name for name, case in CASES.items() if case["category"] == "decoy"}
    assert {each["case_id"] for each in made["differing"]} == decoyed
    assert (made["only_a"], made["only_b"], made["doubts"]) == (0, len(decoyed), [])
    figures = made["figures"]
    assert (figures["success"]["b"], figures["cite_f1"]["b"]) == (1, 1)
    assert figures["cite_f1"]["a"] == pytest.approx(2 / 9)
    assert (figures["tokens"]["a"] + figures["tokens"]["b"]) * len(CASES) == pytest.approx(sum(model.billed))
    assert made["a"]["system_score"]["total"] < made["b"]["system_score"]["total"]


async def test_the_scripted_model_says_what_the_search_gives_it(ask):
    edit("corpus.yaml", "led by @heron", "led by @avocet")
    for variant, believed in (("solo", "@avocet"), ("baseline", "@vole")):
        turn, _ = await ask(variant, CASES["pelorus-lead"]["question"])
        assert turn.answer.endswith(f"FINAL ANSWER: {believed}")


@pytest.mark.parametrize(
    ("topology", "agents", "parallel", "searchers"),
    [
        ("solo", 1, 1, {None}),
        ("pipeline", 3, 1, {"searcher"}),
        ("orchestrator", 4, 2, {"searcher_a", "searcher_b"}),
        ("critic", 5, 2, {"searcher_a", "searcher_b"}),
    ],
)
async def test_a_trace_shows_who_worked_on_what(ask, model, topology, agents, parallel, searchers):
    model.delay = 0.05
    case = CASES["two-budgets"]
    turn, metrics = await ask(topology, case["question"])
    assert turn.answer.endswith(f"FINAL ANSWER: {case['expected_answer']}")
    assert all(f"[{source}]" in turn.answer for source in case["expected_sources"].split(", "))
    assert (metrics.agent_count, metrics.parallel_worker_count, metrics.looped) == (agents, parallel, False)
    assert (len(turn.tool_uses), {use.call.agent for use in turn.tool_uses}) == (4, searchers)
    assert (metrics.turns, turn.usage.total_tokens) == (len(model.billed), sum(model.billed))
    assert (metrics.grounded, metrics.dangling_citations, metrics.failure_events) == (True, 0, ())
    assert metrics.priced_cost_usd > 0
    assert metrics.role_adherence == metrics.information_fidelity == (None if topology == "solo" else 1)


async def test_a_critic_has_an_answer_without_sources_revised(ask, model):
    model.forgets_sources = True
    question = CASES["tamarack-office"]["question"]
    unchecked, _ = await ask("orchestrator", question)
    revised, metrics = await ask("critic", question)
    assert ("[person-stoat]" in unchecked.answer, "[person-stoat]" in revised.answer) == (False, True)
    assert metrics.agent_count == 6


@pytest.mark.parametrize("topology", TOPOLOGIES)
async def test_a_team_that_finds_no_answer_is_stopped_and_counts_as_a_loop(ask, topology):
    edit(f"variants/{topology}.yaml", "max_messages: 12", "max_messages: 6")
    turn, metrics = await ask(topology, "Who leads the team that runs Nonesuch?")
    assert "FINAL ANSWER" not in turn.answer
    assert metrics.looped
    assert [event.rule for event in metrics.failure_events] == ["message_limit"]


@pytest.mark.parametrize(("status", "meaning"), [(401, AgentRefused), (429, Throttled)])
async def test_the_models_refusal_keeps_its_meaning_through_a_team(ask, model, status, meaning):
    model.script = lambda request: fault(status, retry_after_ms="1")
    with pytest.raises(RuntimeError) as raised:
        await ask("pipeline", CASES["pelorus-lead"]["question"])
    assert isinstance(meaning_of(raised.value, "team"), meaning)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("demote_inactive", "demote_inactiv", "search.demote_inactiv: Extra"),
        ("topology: solo", "topology: pipeline", "give prompts for planner, searcher, writer"),
        ("model: ", "model: [", "cannot be read"),
    ],
)
def test_a_wrong_spec_is_refused_with_its_cause(copy, old, new, message):
    edit("variants/solo.yaml", old, new)
    with pytest.raises(BadInput, match=message):
        importlib.import_module("spec").read_spec(copy / "variants" / "solo.yaml")
