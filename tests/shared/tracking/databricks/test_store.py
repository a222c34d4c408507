import json
import time
from dataclasses import replace
from datetime import date
from zoneinfo import ZoneInfo

import pytest
from typer.testing import CliRunner

from tests.support.runtime import rows, runtime_for
from tests.support.traces import make_turn, new_trace_id, span
from tests.support.workspace import TOKEN, WAREHOUSE
from tracejury.days import bounds_ms
from tracejury.db.tables.feedback import thumbs
from tracejury.errors import BadInput
from tracejury.settings import load_settings
from tracejury.tracking.recording import record_turn
from tracejury.tracking.store import MlflowRefused, MlflowUnavailable, NotInMlflow, open_store
from tracejury.tracking.trace import Assessment
from tracejury_cli.main import app
from tracejury_cli.scoring_days import score_days
from tracejury_feedback.assessments import mirror_changes, written_directly
from tracejury_feedback.catch_up import catch_up
from tracejury_feedback.statements import Origin, Statement
from tracejury_feedback.values import Scale
from tracejury_fetcher.app import DayOrder
from tracejury_runner.agent_traces import TraceFinder
from tracejury_runner.matching import Call

DAY = date(2026, 10, 26)
START = bounds_ms(DAY, ZoneInfo("Asia/Seoul"))[0]
VERDICT = Assessment("tj-1", "compliance", True, "Fine.", "CODE", "compliance")
both_places = pytest.mark.parametrize("in_catalog", [True, False], ids=["catalog", "workspace"])


def connect(warehouse=WAREHOUSE):
    return open_store(load_settings(warehouse=warehouse))


def one_trace(workspace, in_catalog=True):
    store = connect()
    experiment, trace_id = store.experiment(workspace.new_experiment(in_catalog)), new_trace_id()
    assert record_turn(store, experiment.id, trace_id, make_turn(), START, {"team": "a"})
    return store, experiment, store.stored_id(experiment.id, trace_id)


async def test_a_day_in_unity_catalog_is_scored_and_written_back_once(workspace, sqlite, nats):
    workspace.warehouse_state, workspace.copies = "STOPPED", 2
    store, experiment, trace_id = one_trace(workspace)
    async with runtime_for(sqlite, nats, store, experiment=experiment.id) as runtime:
        (summary,) = await score_days(runtime, DayOrder(DAY))
    assert (summary.accounting.found, summary.accounting.scored, summary.is_clean) == (1, 1, True)
    names = [each.name for each in store.info(trace_id).assessments]
    assert "numeric_grounding" in names
    assert len(names) == len(set(names))
    assert workspace.linked == {trace_id.rpartition("/")[2]}
    assert store.client.get_run(summary.run_id).data.metrics["numeric_grounding/mean"] == 1
    assert (workspace.count("GET", ".well-known"), workspace.count("POST", "/start")) == (1, 1)
    link = f"{workspace.url}/ml/experiments/{experiment.id}/traces"
    assert experiment.traces_link() == link
    assert experiment.trace_link(trace_id).startswith(f"{link}?selectedEvaluationId=trace%3A%2Fmain.")


@both_places
def test_a_recorded_trace_is_read_tagged_and_never_overwritten(workspace, in_catalog):
    store, experiment, trace_id = one_trace(workspace, in_catalog)
    assert trace_id.startswith("trace:/main.agents." if in_catalog else "tr-")
    assert not record_turn(store, experiment.id, trace_id, make_turn(answer="other"), START)
    store.log_spans(experiment.id, {trace_id: [span("another root")]})
    store.set_tag(trace_id, "agent.review", "run")
    store.delete_tag(trace_id, "team")
    (info,) = store.infos_between(experiment.id, START, START + 1)
    assert (info.id, info.experiment_id, info.state) == (trace_id, experiment.id, "OK")
    assert (info.tags["agent.review"], "team" in info.tags) == ("run", False)
    (root,) = [each for each in store.traces(experiment.id, [trace_id])[trace_id].spans if not each.parent_id]
    assert "71,500" in str(root.outputs)
    unknown = store.stored_id(experiment.id, new_trace_id())
    assert list(store.infos(experiment.id, [unknown, trace_id, "trace:/x", "no'id"])) == [trace_id]
    assert store.infos(store.experiment(workspace.new_experiment(in_catalog)).id, [trace_id]) == {}


@both_places
def test_an_assessment_keeps_our_id_and_stands_once_however_often_it_arrives(workspace, in_catalog):
    store, _, trace_id = one_trace(workspace, in_catalog)
    workspace.fault = lambda method, path: "drop reply" if method == "POST" and "assess" in path else None
    with pytest.raises(MlflowRefused):
        store.add_assessment(trace_id, VERDICT)
    assert workspace.count("POST", "assess") == 1  # the SDK would have sent it again
    workspace.fault, workspace.copies = lambda *_: None, 2
    store.add_assessment(trace_id, VERDICT)
    store.update_assessment(trace_id, replace(VERDICT, value=False))
    assert [(each.id, each.value) for each in store.info(trace_id).assessments] == [("tj-1", False)]
    store.delete_assessment(trace_id, "tj-1")
    assert store.info(trace_id).assessments == ()


def test_copies_that_a_crash_left_can_be_deleted_in_any_order(workspace):
    store, _, trace_id = one_trace(workspace)
    store.add_assessment(trace_id, VERDICT)
    (info,) = workspace.infos.values()
    info["assessments"].append({**info["assessments"][0], "assessment_id": "z-copy"})
    ids = [each.id for each in store.info(trace_id).assessments]
    assert len(set(ids)) == 2
    for each in ids:
        store.delete_assessment(trace_id, each)
    assert info["assessments"] == []


def test_a_trace_whose_spans_could_not_be_stored_is_written_by_the_next_try(workspace):
    store = connect()
    experiment, trace_id = store.experiment(workspace.new_experiment(False)), new_trace_id()
    workspace.storage_is_locked = True
    with pytest.raises(MlflowRefused):
        record_turn(store, experiment.id, trace_id, make_turn(), START)
    workspace.storage_is_locked = False
    assert record_turn(store, experiment.id, trace_id, make_turn(), START)


async def test_thumbs_count_without_a_filter_on_feedback_and_our_mirror_is_known(workspace, sqlite, nats):
    store, experiment, trace_id = one_trace(workspace)
    record_turn(store, experiment.id, new_trace_id(), make_turn(), START + 1)
    assert connect().info(trace_id).experiment_id == experiment.id  # in a process that has not listed it
    store.add_assessment(trace_id, Assessment("", "user_feedback", False, "Wrong.", "HUMAN", "kim"))
    sent = [Statement("1", Origin.API, "lee", True, None, time.time())]
    store.add_assessment(trace_id, *mirror_changes(store.info(trace_id), sent).add)
    assert not mirror_changes(store.info(trace_id), sent)
    async with runtime_for(sqlite, nats, store) as runtime:
        assert [each.user for each in written_directly(store.info(trace_id), runtime.masker, Scale())] == [
            "kim"
        ]
        await catch_up(runtime, experiment, DAY)
    # The database never had Lee's thumb, as after a restore, so it comes back from our copy: once.
    assert sorted((row.trace_id, row.user, row.liked) for row in rows(sqlite, thumbs)) == [
        (trace_id, "kim", False),
        (trace_id, "lee", True),
    ]


def test_transcripts_are_imported_into_unity_catalog_once(workspace, tmp_path):
    said = [{"role": "user", "content": "Price?"}, {"role": "assistant", "content": "42."}]
    (tmp_path / "chat.jsonl").write_text(json.dumps({"id": "c1", "messages": said}))
    command = [
        "import",
        "chat.jsonl",
        "--experiment",
        workspace.new_experiment(True),
        "--warehouse",
        WAREHOUSE,
    ]
    for _ in range(2):
        assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    (info,) = workspace.infos.values()
    assert (info["trace_metadata"]["mlflow.trace.session"], workspace.count("POST", "/otel/")) == ("c1", 1)


def test_mistakes_in_the_set_up_are_named(workspace, monkeypatch):
    name = workspace.new_experiment(in_catalog=True)
    with pytest.raises(BadInput, match="--warehouse ID"):
        connect(None).experiment(name)
    with pytest.raises(BadInput, match="its id or its path"):
        connect().experiment("advisor")
    with pytest.raises(NotInMlflow):
        connect().info("trace:/main.agents/a/b")
    with pytest.raises(MlflowUnavailable, match="warehouse ffff cannot be used"):
        connect("ffff").experiment(name)
    with pytest.raises(BadInput, match="not its name"):
        connect("Starter Warehouse")
    assert connect(f"/sql/1.0/warehouses/{WAREHOUSE}").experiment(name).name == name
    workspace.profiles.write_text(workspace.profiles.read_text().replace(TOKEN, "stale-token"))
    with pytest.raises(MlflowUnavailable, match="Invalid access token"):
        connect().probe()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "databricks://typo")
    with pytest.raises(MlflowUnavailable, match="typo"):
        connect().probe()


def test_a_workspace_that_goes_down_is_an_outage_and_not_a_deleted_trace(workspace):
    store, experiment, trace_id = one_trace(workspace)
    workspace.close()
    with pytest.raises(MlflowUnavailable):
        store.infos(experiment.id, [trace_id])


def test_a_golden_set_is_not_exported_as_a_dataset_and_doctor_says_so(workspace):
    store = open_store(load_settings())
    with pytest.raises(BadInput, match="export a golden set to a file") as refusal:
        store.fill_dataset("1", "core-v1", {}, [])
    assert workspace.requests == []
    assert str(refusal.value) in store.describe()


def test_a_golden_calls_trace_in_unity_catalog_is_known_by_the_propagated_id(workspace):
    store, experiment, trace_id = one_trace(workspace)
    call = Call(trace_id.rpartition("/")[2], "c", "Another question", START, START + 1, *[None] * 4, True)
    found = TraceFinder(store, experiment.id, "run", lambda _: None).find([call], [call], ())
    assert [info.id for info in found[call.id]] == [trace_id]
