import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tracejury.errors import BadInput
from tracejury_cli import scoring_days
from tracejury_cli.main import app

EXAMPLE = Path(__file__).parents[2] / "examples/golden/stocks.csv"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def golden(*arguments):
    return json.loads(run("golden", *arguments, "--json"))


def test_a_set_is_imported_edited_in_its_export_and_imported_again():
    assert "7 single-turn and 1 multi-turn" in run("golden", "import", EXAMPLE, "--set", "core")
    run("golden", "export", "out.csv")
    assert golden("import", "out.csv")["published"] is False
    Path("printed.csv").write_text(run("golden", "export").replace("71,500", "72,000\x1b[2J"))
    assert golden("import", "printed.csv", "--approved-by", "desk")["version"] == 2
    assert [list(each["columns"]) for each in golden("diff")["changed"]] == [["expected_answer"]]
    assert '"71,500원" -> "72,000\\u001b[2J원"' in run("golden", "diff", "v1", "2")
    assert "no difference" in run("golden", "diff", "draft")
    assert [(each["cases"], each["rows"]) for each in golden("list")["sets"][0]["versions"]] == [(8, 9)] * 2
    assert "printed.csv" in run("golden", "list")
    assert golden("export", "--golden-version", 1)["records"][0]["expected_answer"] == "71,500원"
    with pytest.raises(BadInput, match="--force"):
        golden("export", "out.csv")


def test_whoever_imports_a_changed_case_approves_it_whatever_the_old_export_says():
    golden("import", EXAMPLE, "--set", "core", "--approved-by", "first")
    Path("edited.csv").write_text(run("golden", "export").replace("71,500", "72,000"))
    golden("import", "edited.csv", "--approved-by", "second")
    assert [each["approved_by"] for each in golden("export")["records"][:2]] == ["second", "first"]


def test_a_bad_file_imports_nothing(cli):
    Path("bad.csv").write_text("id,question,grader\na,Fine?,\nb,Slow?,latency_ms\n")
    assert "bad.csv, row 3" in cli("golden", "import", "bad.csv", "--set", "core", code=2).stderr
    assert golden("list") == {"sets": []}


def test_run_judges_by_the_rules_of_the_named_version(monkeypatch):
    monkeypatch.setattr(scoring_days, "preview", lambda settings, order: {"found": 1, "rules": order.rules})
    for rule in ("Be kind.", "Be brief."):
        Path("rules.txt").write_text(rule)
        golden("import", EXAMPLE, "--set", "core", "--rules", "rules.txt")
    command = ("run", "--experiment", "e", "--dry-run", "--json")
    assert json.loads(run(*command, "--golden-version", 1))["rules"] == ["Be kind."]
    assert json.loads(run(*command, "--set", "core"))["rules"] == ["Be brief."]
    assert json.loads(run(*command))["rules"] is None
    with pytest.raises(BadInput, match="only one"):
        run(*command, "--golden-version", 1, "--rules", "rules.txt")
