from datetime import date
from zoneinfo import ZoneInfo

from rich.console import Console

from tests.support.runtime import unconnected
from tests.support.traces import log_turn
from tracejury.days import bounds_ms
from tracejury.db.tables.scoring import traces
from tracejury_cli.output import table
from tracejury_cli.views.summary import show_summary
from tracejury_fetcher.app import DayOrder, prepare
from tracejury_fetcher.fetch import Fetcher
from tracejury_reporter.summary import day_summary

ZONE, DAY = ZoneInfo("Asia/Seoul"), date(2026, 10, 26)


def test_a_day_without_answers_shows_the_commonest_cause_even_beside_golden_traffic(
    db, store, experiment, capsys
):
    for number in range(4):
        log_turn(store, experiment, bounds_ms(DAY, ZONE)[0] + number)
    runtime = unconnected(db, store, experiment=experiment.name)
    Fetcher(runtime).fetch(prepare(runtime, DayOrder(DAY), waited_for=False)[0])
    changes = [{"detail": "a crash"}, {"detail": "misspelt"}, {"detail": "misspelt"}, {"traffic": "golden"}]
    with db.write() as connection:
        for row, change in zip(connection.execute(traces.select()).all(), changes, strict=True):
            skip = traces.update().where(traces.c.id == row.id)
            connection.execute(skip.values(state="skipped", reason="no_answer", **change))
        show_summary(day_summary(connection, experiment, DAY), "the day")
    assert "0 of 3 scored: misspelt" in capsys.readouterr().out


def test_a_narrow_terminal_cuts_no_figure():
    made, out = table("scorer", "rate", "passed"), Console(width=30, record=True)
    made.add_row("tool_call_efficiency", "100.0%", "123456")
    out.print(made)
    assert "…" not in out.export_text()
