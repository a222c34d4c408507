"""The commands, in this process: their logic needs no server."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tracejury.errors import BadInput
from tracejury_cli.main import app


def run(*arguments, code=0):
    done = CliRunner().invoke(app, list(arguments), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


def imported(**variants):
    rows = [
        f"{name},task {n},{trial},{sign}"
        for name, cases in variants.items()
        for n, trials in enumerate(cases)
        for trial, sign in enumerate(trials)
    ]
    Path("results.csv").write_text("\n".join(["variant,case_id,trial,success", *rows]))
    return run("results", "import", "results.csv")


def test_the_counts_of_tau_bench_give_its_published_rates():
    imported(agent=["0000"] * 14 + ["1000"] * 12 + ["1010"] * 10 + ["1110"] * 4 + ["1111"] * 10)
    shown = run("results", "show", "agent", "--json")
    assert (shown["cases"], shown["attempts"]) == (50, 200)
    assert [round(rate, 3) for rate in shown["pass_all_k"].values()] == [0.420, 0.273, 0.220, 0.200]
    assert "27.3%" in run("results", "show", "agent")
    assert "42.0%" in run("results", "list")


def test_the_counts_of_agentdojo_are_decided_entered_and_gated():
    base = "1" * 67 + "0" * 30
    imported(base=base, good="0" * 5 + "1" * 86 + "0" * 6, same="0" * 16 + "1" * 66 + "0" * 15)
    said = ["--hypothesis", "[red]call 010-2345-6789\x1b[2J", "--author", "qa"]
    made = run("compare", "base", "good", *said, "--fail-unless-promoted", "--json")
    assert [made[key] for key in ("cases", "only_a", "only_b", "decision")] == [97, 5, 24, "promoted"]
    assert (round(made["p_value"], 5), round(made["delta"], 3)) == (0.00055, 0.196)
    assert 0 < made["interval"][0] < made["delta"] < made["interval"][1]
    assert "Already in the ledger as entry 1" in run("compare", "base", "good")

    text = run("compare", "base", "same", "--fail-unless-promoted", code=1)
    assert all(words in text for words in ("better in 15", "worse in 16", "inconclusive", "run about 1,0"))
    assert "rejected" in run("compare", "good", "base", "--no-record")
    run("compare", "good", "base", "--no-record", "--fail-if-rejected", code=1)

    entries = run("ledger", "--json")["entries"]
    assert [(each["decision"], round(each["p_value"], 5)) for each in entries] == [
        ("promoted", 0.00055),
        ("inconclusive", 1),
    ]
    for text in (run("ledger"), run("ledger", "1")):
        assert all(words in text for words in ("[red]call [phone:", "qa", "+19.6 pt"))
        assert "\x1b" not in text


def test_a_file_that_conflicts_for_one_variant_imports_nothing_for_any():
    imported(b="1")
    with pytest.raises(BadInput, match="another success"):
        imported(a="1", b="0")
    assert [each["variant"] for each in run("results", "list", "--json")["runs"]] == ["b"]
