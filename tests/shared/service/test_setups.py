from tests.support.runtime import unconnected
from tracejury.service.setups import Setup
from tracejury.tracking.trace import Experiment

SHOP = Experiment("1", "shop", None, None)


def setup_with(db, **settings):
    return Setup.of(unconnected(db, **settings), SHOP)


def price_file(path, dollars):
    path.write_text(f'date = 2026-01-01\n[models]\n"m" = {{ input = {dollars}, output = 1 }}\n')
    return path


def test_a_scorer_with_another_size_limit_does_not_take_the_work(sqlite):
    assert setup_with(sqlite).id in setup_with(sqlite, max_trace_mb=100).also
    assert setup_with(sqlite).id not in setup_with(sqlite, max_trace_mb=1).also


def test_a_scorer_needs_the_prices_of_the_command_if_that_has_any(sqlite, tmp_path):
    scorer = setup_with(sqlite, prices_file=price_file(tmp_path / "a.toml", 1))
    assert setup_with(sqlite, prices_file=price_file(tmp_path / "copy.toml", 1)).id in scorer.also
    assert setup_with(sqlite, prices_file=tmp_path / "not-mounted.toml").id in scorer.also
    assert setup_with(sqlite, prices_file=price_file(tmp_path / "other.toml", 2)).id not in scorer.also
    assert scorer.id not in setup_with(sqlite).also
