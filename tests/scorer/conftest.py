from dataclasses import replace

import pytest

from tests.support.days import DAY
from tests.support.runtime import runtime_for
from tracejury_cli.scoring_days import score_days
from tracejury_fetcher.app import DayOrder


@pytest.fixture
def run(sqlite, nats, store, experiment):
    """`tracejury run`, which returns the day's summary."""

    async def run(order=None, db=sqlite, store=store, patience=None, **settings):
        async with runtime_for(db, nats, store, **{"experiment": experiment.name, **settings}) as runtime:
            runtime = replace(runtime, patience=patience) if patience else runtime
            return (await score_days(runtime, order or DayOrder(DAY)))[0]

    return run
