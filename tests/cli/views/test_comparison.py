from tracejury_cli.views.comparison import _cells
from tracejury_cli.views.ledger import show_change
from tracejury_reporter.experiments.trajectories import Move

ALIKE = "the same words " * 40


def test_long_results_that_differ_late_are_shown_where_they_differ():
    old, new = (Move(1, "tool_result", "search", f"{ALIKE}{end} {ALIKE}") for end in ("archived", "current"))
    one, other = _cells(old, new, 100)
    assert one.startswith("result search …")
    assert ("archived" in one, "current" in other) == (True, True)
    assert _cells(old, old, 100)[1].startswith("result search the same words")
    assert _cells(old, None, 100)[1] == ""


def test_long_settings_that_differ_late_are_shown_where_they_differ(capsys):
    show_change({"change": [{"setting": "tools", "a": [ALIKE, "x"], "b": [ALIKE, "y"], "diff": []}]})
    old, new = capsys.readouterr().out.split(" -> ")
    assert ('"x"' in old, '"y"' in new) == (True, True)
