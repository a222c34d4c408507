"""Two variants through real golden runs, NATS and MLflow, then compared."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tracejury.db.queries.golden import import_cases
from tracejury.db.tables.metrics import trace_metrics
from tracejury.db.tables.scoring import runs, turns, verdicts
from tracejury.errors import BadInput
from tracejury.golden.cases import Case
from tracejury.settings import load_settings
from tracejury.turn import Expectations
from tracejury_cli.main import app
from tracejury_reporter.health import check_invariants

AGENT = """
from tracejury.turn import Step, Turn, Usage

def answer(messages, found, tokens):
    steps = [
        Step(kind="generation", name="m", content=f"I will look for {found}."),
        Step(kind="tool_call", name="search", content={"q": "manager"}, call_id="1"),
        Step(kind="tool_result", name="search", content=[{"name": found}], call_id="1"),
    ]
    usage = Usage(total_tokens=tokens)
    return Turn(question=messages[-1]["content"], answer=found, steps=steps, usage=usage)

def old(messages):
    return answer(messages, "Nadia", 100)

def new(messages):
    return answer(messages, "Lena", 300)
"""


def run(*arguments):
    done = CliRunner().invoke(app, list(arguments), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


def test_a_change_is_declared_run_compared_and_entered(sqlite, nats, experiment, monkeypatch):
    monkeypatch.setenv("TRACEJURY_AGENT_TRACE_WAIT", "0")
    wanted = Expectations(expected_answer="Lena")
    with sqlite.write() as connection:
        cases = [Case(id=f"c{n}", question=f"Who leads team {n}?", expectations=wanted) for n in range(6)]
        import_cases(connection, "core", cases, "cases.csv")
    Path("agent.py").write_text(AGENT)
    Path("v1.yaml").write_text("label: v1\nsearch: {demote_inactive: false}")
    Path("v2.yaml").write_text("search: {demote_inactive: true}")
    golden = ["golden", "run", "--experiment", experiment.name, "--agent-callable"]
    candidate = [*golden, "agent.py:new", "--spec", "v2.yaml", "--variant"]
    run(*golden, "agent.py:old", "--spec", "v1.yaml")
    for wrong, message in ((["v1"], "differs from it in search"), (["v2", "--target", "sucess"], "mean")):
        with pytest.raises(BadInput, match=message):
            run(*candidate, *wrong)
    run(*candidate, "v2", "--hypothesis", "Decoys mislead it", "--target", "Success")

    made = run("compare", "v1", "v2", "--json")
    assert (made["decision"], made["only_b"], made["balance"], made["doubts"]) == (
        "promoted",
        6,
        "trade-off",
        [],
    )
    assert made["change"] == [{"setting": "search.demote_inactive", "a": False, "b": True, "diff": []}]
    figures = made["figures"]
    assert [figures[name]["b"] for name in ("tokens", "grounded", "tool_error_rate")] == [300, 1, 0]
    both = made["differing"][0]["trajectories"]
    assert (both["parts_at"], both["b"]["steps"][1]["content"]) == (2, '[{"name": "Lena"}]')
    assert made["a"]["system_score"]["total"] < made["b"]["system_score"]["total"]
    assert "they part at step 2" in run("compare", "v1", "v2")
    assert "system score" in run("results", "show", "v2")
    assert [each["hypothesis"] for each in run("ledger", "--json")["entries"]] == ["Decoys mislead it"]
    assert check_invariants(load_settings())[0] == "ok"

    with sqlite.write() as connection:
        connection.execute(verdicts.update().filter_by(scorer="exact_match").values(version="old"))
        connection.execute(verdicts.delete().filter_by(scorer="cite_f1"))
    explained = run("explain", both["b"]["trace_ids"][0], "--json")
    assert [name for name, each in explained["verdicts"].items() if each["outdated"]] == ["exact_match"]
    assert explained["missing"] == ["cite_f1"]

    with sqlite.write() as connection:
        connection.execute(turns.delete())
        connection.execute(trace_metrics.update().values(calls_without_result=1, dangling_citations=2))
        connection.execute(runs.update().values(queued=5))
    broken = "tool calls with no result: 6, dangling citations: 12, runs whose accounting does not add up: 1"
    text = run("compare", "v1", "v2", "--case", "c5")
    assert text.startswith(f"These numbers are in doubt: A has {broken}")
    assert "c5: fixed, 0 of 1 -> 1 of 1; its steps are not stored" in text
    status, message = check_invariants(load_settings())
    assert (status, broken in message) == ("problem", True)
