from datetime import timedelta

import pytest

from tests.support.days import DAY, START
from tests.support.record import Record
from tests.support.runtime import rows, unconnected
from tests.support.traces import log_turns
from tracejury.db.tables.feedback import rated_answers
from tracejury.db.tables.scoring import fetches
from tracejury.settings import load_settings
from tracejury_fetcher.app import DayOrder, fetch_days
from tracejury_reporter.summary import day_status

HOUR = 3_600_000
EVE = DAY - timedelta(days=1)


async def fetch(db, store, name, day=DAY, **settings):
    """How many traces the fetch found."""
    runtime = unconnected(db, store, experiment=name, **settings)
    _, (fetched,) = await fetch_days(runtime, DayOrder(day), waited_for=False)
    return fetched.queued + fetched.left_out.found


def status(name, day=DAY):
    return day_status(load_settings(experiment=name), day).accounting.found


@pytest.mark.parametrize("deleted", [False, True])
async def test_a_name_that_is_used_again_means_the_experiment_that_has_it_now(
    sqlite, store, experiment, deleted
):
    log_turns(store, experiment, [START])
    await fetch(sqlite, store, experiment.name)
    store.client.rename_experiment(experiment.id, f"{experiment.name}-old")
    if deleted:
        store.client.delete_experiment(experiment.id)
    log_turns(store, store.experiment(experiment.name, create=True), [START, START + 1])
    assert await fetch(sqlite, store, experiment.name) == status(experiment.name) == 2
    assert status(f"{experiment.name}-old") == 1


async def test_after_a_change_of_zone_traces_and_thumbs_count_on_their_new_days(db, store, experiment):
    early, _ = log_turns(store, experiment, [START + HOUR, START + 12 * HOUR])
    log_turns(store, experiment, [START - 2 * HOUR, START + 26 * HOUR])
    for day in (EVE, DAY):
        await fetch(db, store, experiment.name, day)
    Record(db, experiment).thumbs([early], liked=False)
    assert await fetch(db, store, experiment.name, EVE, timezone="UTC") == status(experiment.name, EVE) == 2
    assert [row.day for row in rows(db, rated_answers)] == [EVE]
    # In UTC the later day has nine hours that nobody has listed.
    assert [row.day for row in rows(db, fetches) if not row.complete_at] == [DAY]
    assert await fetch(db, store, experiment.name, timezone="UTC") == status(experiment.name) == 2


async def test_a_day_loses_the_traces_that_the_new_zone_puts_on_another(sqlite, store, experiment):
    log_turns(store, experiment, [START + HOUR, START + 12 * HOUR])
    await fetch(sqlite, store, experiment.name)
    assert await fetch(sqlite, store, experiment.name, timezone="UTC") == status(experiment.name) == 1
