import pytest

from tests.support.runtime import runtime_for
from tracejury.db.queries.golden import import_cases
from tracejury.golden.cases import Case
from tracejury.turn import Expectations
from tracejury_cli.output import note, progress_bar
from tracejury_cli.waiting import work_off
from tracejury_runner.agents import open_agent
from tracejury_runner.app import run_golden
from tracejury_runner.plan import Plan


@pytest.fixture
def case():
    def make(name, answer="42", question=None, **fields):
        wanted = {key: fields.pop(key) for key in list(fields) if key in Expectations.model_fields}
        expectations = Expectations(expected_answer=answer, **wanted)
        return Case(id=name, question=question or f"질문 {name}", expectations=expectations, **fields)

    return make


@pytest.fixture
def run(sqlite, nats, store, experiment, agent):
    """Publishes the cases, and runs them against the stand-in. Other keywords are the plan's or settings."""

    async def run(cases, db=sqlite, **options):
        plan = {key: options.pop(key) for key in list(options) if key in Plan.__dataclass_fields__}
        with db.write() as connection:
            version = import_cases(connection, "core", cases, "cases.csv").version
        settings = {"experiment": experiment.name, "agent_url": agent.url, "agent_trace_wait": 0, **options}
        async with runtime_for(db, nats, store, **settings) as runtime:
            return await run_golden(
                runtime, Plan(version, **plan), open_agent(runtime.settings), work_off, note, progress_bar
            )

    return run
