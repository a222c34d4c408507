import json

from typer.testing import CliRunner

from tests.support.problems import tool_failures
from tracejury_cli.main import app


def run(*arguments):
    return CliRunner().invoke(app, ["problems", *arguments], catch_exceptions=False).stdout


def test_the_commands_need_no_service(record):
    ids = tool_failures(record, "refused", "refused", "timed out", "timed out", "timed out")
    listed = json.loads(run("--json"))["problems"]
    assert [(each["id"], sorted(each["trace_ids"])) for each in listed] == [(2, ids[2:]), (1, ids[:2])]
    assert "Tool error: get_price: “timed out”" in run()
    run("merge", "1", "2"), run("rename", "2", "Quotes are down"), run("assign", "2", "data")
    shown = json.loads(run("resolve", "1", "--json"))
    wanted = {"id": 2, "title": "Quotes are down", "owner": "data", "answers": 5, "merged": [1]}
    assert {name: shown[name] for name in wanted} == wanted
    assert json.loads(run("ignore", "2", "--json"))["state"] == "ignored"
    assert json.loads(run("--json"))["problems"] == []
    assert "Price of stock 4?" in run("show", "2")
