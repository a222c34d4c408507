"""Projects that share a home, and experiments that share a deployment, each keep their own settings."""

import json
from contextlib import asynccontextmanager
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.judge import StandInJudge
from tests.support.runtime import eventually, rows, runtime_for
from tests.support.traces import log_turn
from tracejury.days import bounds_ms, today
from tracejury.db.tables import metadata
from tracejury.db.tables import scoring as tables
from tracejury.errors import BadInput
from tracejury.tracking.client import MlflowStore
from tracejury_cli.scoring_days import fetch_only, retry_traces, score_days
from tracejury_fetcher.app import DayOrder
from tracejury_reporter.app import reporter_service
from tracejury_reporter.summary import day_summary
from tracejury_scorer.app import scorer_service
from tracejury_scorer.assignment import Assignment

SEOUL = ZoneInfo("Asia/Seoul")
DAY = date(2026, 10, 26)


@pytest.fixture
def other_judge():
    with StandInJudge() as server:
        yield server


@pytest.fixture
def project(sqlite, nats, store, tmp_path, monkeypatch):
    """A process that was started in the folder of that name."""

    @asynccontextmanager
    async def start(folder, store=store, toml="", **settings):
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        (tmp_path / folder / "tracejury.toml").write_text(toml)
        async with runtime_for(sqlite, nats, store, **settings) as runtime:
            assert runtime.experiments.project == str(tmp_path / folder)
            yield runtime

    return start


def ask(store, experiment, *questions, day=DAY):
    return [
        log_turn(store, experiment, bounds_ms(day, SEOUL)[0] + 43_200_000, question=each)
        for each in questions
    ]


def status(db, experiment):
    with db.read() as connection:
        return day_summary(connection, experiment, DAY)


async def looked(runtime):
    """Waits until a replica has twice had the chance to take over what is queued."""
    seen = set()
    await eventually(
        lambda: seen.add(max(e.served_until for e in rows(runtime.db, tables.setups))) or len(seen) > 2
    )


async def test_another_projects_scorer_gets_no_text_and_the_run_completes(
    project, judge, other_judge, store, experiment
):
    ask(store, experiment, "하나", "둘", "셋")
    async with (
        project("b", judge_api_base=other_judge.url) as b,
        scorer_service(b).running(),
        project("a", experiment=experiment.name) as a,
    ):
        (summary,) = await score_days(a, DayOrder(DAY))
    assert (summary.accounting.scored, summary.is_clean) == (3, True)
    assert (judge.calls, other_judge.calls) == (6, 0)


async def test_work_that_no_process_can_do_is_pending_and_says_why(
    project, judge, other_judge, store, experiment, sqlite
):
    ask(store, experiment, "하나")
    async with project("a", experiment=experiment.name) as a:
        await fetch_only(a, DayOrder(DAY))
        async with project("b", judge_api_base=other_judge.url) as b, scorer_service(b).running():
            await looked(b)
            assert (await retry_traces(b, None))[0] == 0
            (cause,) = status(sqlite, experiment).causes
            assert (cause.state, cause.reason, cause.count) == ("pending", "no_scorer", 1)
            assert a.experiments.project in cause.example
            async with scorer_service(a).running():
                await eventually(lambda: status(sqlite, experiment).is_clean)
    assert (judge.calls, other_judge.calls) == (2, 0)


async def test_a_scorer_of_another_mlflow_server_leaves_traces_and_runs_alone(
    project, store, experiment, sqlite, tmp_path
):
    (trace_id,) = ask(store, experiment, "하나")
    elsewhere = MlflowStore(f"sqlite:///{tmp_path}/other.db")
    elsewhere.experiment(experiment.name, create=True)
    async with project("a", experiment=experiment.name) as a:
        await fetch_only(a, DayOrder(DAY))
        async with project("a", elsewhere, experiment=experiment.name) as b, scorer_service(b).running():
            (summary,) = await score_days(a, DayOrder(DAY))
    assert (summary.accounting.scored, summary.is_clean) == (1, True)
    assert store.info(trace_id).assessments
    assert store.client.get_run(summary.run_id).info.status == "FINISHED"


async def test_a_command_with_no_judge_takes_no_trace_of_one_that_has(
    project, judge, store, experiment, sqlite
):
    ask(store, experiment, "하나", "둘")
    ask(store, experiment, "셋", day=DAY + timedelta(days=1))
    async with project("a", experiment=experiment.name) as judged:
        await fetch_only(judged, DayOrder(DAY))
        async with project("a", experiment=experiment.name, judge_model="") as bare:
            assert (await score_days(bare, DayOrder(DAY + timedelta(days=1))))[0].is_clean
        assert status(sqlite, experiment).accounting.pending == 2
        assert (await score_days(judged, DayOrder(DAY)))[0].judge.status == "ok"


@pytest.mark.parametrize("named", [True, False])
async def test_replicas_with_new_settings_finish_what_the_old_ones_queued(
    project, judge, other_judge, store, experiment, sqlite, named
):
    ask(store, experiment, "하나", "둘")
    async with project("a", experiment=experiment.name) as old:
        await fetch_only(old, DayOrder(DAY))
    where = {"folder": "elsewhere", "experiment": experiment.name} if named else {"folder": "a"}
    async with project(**where, judge_api_base=other_judge.url) as new, scorer_service(new).running():
        await eventually(lambda: status(sqlite, experiment).is_clean)
    assert (judge.calls, other_judge.calls) == (0, 4)


async def test_work_of_new_settings_waits_for_them_and_needs_no_key_to_be_queued(
    project, judge, other_judge, store, experiment, sqlite, monkeypatch
):
    monkeypatch.delenv("OPENAI_API_KEY")
    ask(store, experiment, "하나")
    changed = {"experiment": experiment.name, "judge_api_base": other_judge.url}
    async with (
        project("a", experiment=experiment.name) as old,
        scorer_service(old).running(),
        project("a", **changed, judge_api_key="sk-not-to-be-stored", judge_rpm=6000) as new,
    ):
        replica = scorer_service(new)
        async with project("a", **changed) as fetcher:
            await fetch_only(fetcher, DayOrder(DAY))
        await looked(old)
        async with replica.running():
            await eventually(lambda: status(sqlite, experiment).is_clean)
    assert (judge.calls, other_judge.calls) == (0, 2)
    assert "sk-not-to-be-stored" not in str([rows(sqlite, table) for table in metadata.sorted_tables])


async def test_one_deployment_gives_each_experiment_its_own_judge_language_and_channel(
    project, store, experiment, slack, other_judge, monkeypatch
):
    monkeypatch.delenv("TRACEJURY_SLACK_WEBHOOK_URL")
    monkeypatch.setenv("TRACEJURY_JUDGE_MODEL", "openai/gpt-4o-mini")
    monkeypatch.setenv("OPENAI_API_KEY", "a-key")
    second, day = store.experiment(f"{experiment.name}.ko", create=True), today(SEOUL) - timedelta(days=1)
    ask(store, experiment, "first agent", day=day)
    ask(store, second, "second agent", day=day)
    with StandInJudge() as judge, type(slack)() as other_slack:
        sections = {
            experiment.name: {"judge_api_base": judge.url, "slack_webhook_url": slack.url},
            second.name: {
                "judge_api_base": other_judge.url,
                "slack_webhook_url": other_slack.url,
                "language": "ko",
            },
        }
        toml = "".join(
            f'[experiments."{name}"]\n'
            + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
            for name, keys in sections.items()
        )
        async with (
            project("a", toml=toml, review_token="for-the-pages") as fleet,
            scorer_service(fleet).running(),
            reporter_service(fleet).running(),
        ):
            for name in sections:
                async with project("a", toml=toml, experiment=name) as fetcher:
                    await fetch_only(fetcher, DayOrder(day))
            await eventually(
                lambda: all(
                    any("partial" not in t and "부분" not in t for t in s.texts) for s in (slack, other_slack)
                )
            )
        assert ["first agent" in each.text for each in judge.requests] == [True, True]
    assert ["second agent" in each.text for each in other_judge.requests] == [True, True]
    assert all(each.startswith(f"{experiment.name}: ") and "digest" in each for each in slack.texts)
    assert all(
        each.startswith(second.name) and "digest" not in each.split("\n")[0] for each in other_slack.texts
    )


async def test_another_projects_reporter_does_not_speak_for_an_experiment(project, store, experiment, slack):
    async with project("a", experiment=experiment.name, timezone="America/New_York") as a:
        await fetch_only(a, DayOrder(DAY))
    async with project("b", slack_webhook_url="http://127.0.0.1:1/b") as b:
        assert b.experiments.ours() == set()
        assert b.experiments.settings_of(experiment.id).timezone == "America/New_York"
    async with project("b") as same_channel:
        assert same_channel.experiments.ours() == {experiment.id}


@pytest.mark.parametrize("case", ["rolled back", "judge forgotten"])
async def test_a_replica_never_takes_over_for_the_wrong_judge(
    project, judge, other_judge, store, experiment, sqlite, case
):
    ask(store, experiment, "하나")
    wrong = {"judge_api_base": other_judge.url} if case == "rolled back" else {"judge_model": ""}
    async with project("a", experiment=experiment.name) as right, project("a", **wrong) as other:
        await fetch_only(right, DayOrder(DAY))
        replica = Assignment(other, always_on=True)
        if case == "rolled back":
            replica.announce()
            await fetch_only(right, DayOrder(DAY))
        replica.announce()
    assert [each.reason for each in status(sqlite, experiment).causes] == ["no_scorer"]


async def test_a_misspelt_section_is_refused_before_the_general_judge_gets_the_text(project, experiment):
    async with project("a", toml=f"[experiments.{experiment.name.upper()}]", experiment=experiment.name) as a:
        with pytest.raises(BadInput, match=f"rename it to '{experiment.name}'"):
            await fetch_only(a, DayOrder(DAY))
