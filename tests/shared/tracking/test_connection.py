"""Servers that are old, busy or behind a gateway. Tests marked main_job also run on a real older server."""

import json
import os
import time
import uuid

import httpx
import pytest
from mlflow.entities import TraceInfo, TraceLocation, TraceState

from tests.support.proxy import Proxy
from tests.support.traces import log_turn, log_turns, log_unfinished, make_turn, new_trace_id, span
from tracejury.tracking.client import MlflowStore
from tracejury.tracking.entities import to_mlflow
from tracejury.tracking.layout import recorded_turn
from tracejury.tracking.recording import record_turn
from tracejury.tracking.store import MlflowRefused, MlflowUnavailable, MlflowUnsupported
from tracejury.tracking.trace import Assessment
from tracejury.turn import Usage

AT = 1_793_000_000_000
TURN = make_turn(conversation_id="c 1", usage=Usage(input_tokens=9, output_tokens=1, total_tokens=10))
THUMB = Assessment("", "user_feedback", False, None, "HUMAN", "kim")


def through(proxy):
    os.environ["MLFLOW_TRACKING_URI"] = proxy.url  # where the client looks for artifacts; `store` resets it
    return MlflowStore(proxy.url)


def answering(replies):
    """A fault that answers the paths which hold a key of `replies`."""
    return lambda _, path: next((reply for part, reply in replies.items() if part in path), None)


@pytest.mark.parametrize(
    ("replies", "words"),
    [
        ({"/version": (200, "3.1.4")}, "is version 3.1.4, and tracejury needs 3.4 or later"),
        ({"datasets/search": (500, '{"message": "not supported with FileStore"}')}, "with a SQL store"),
    ],
)
def test_a_server_that_cannot_hold_our_work_is_refused_before_any_write(store, experiment, replies, words):
    trace_id, name = log_turn(store, experiment), uuid.uuid4().hex
    with Proxy(store.address, answering(replies)) as proxy:
        old = MlflowStore(proxy.url)
        for act in (
            old.describe,
            lambda: old.experiment(name, True),
            lambda: old.add_assessment(trace_id, THUMB),
        ):
            with pytest.raises(MlflowUnsupported, match=words):
                act()
        assert (store.client.get_experiment_by_name(name), store.info(trace_id).assessments) == (None, ())
        replies.clear()  # it is upgraded
        assert old.experiment(experiment.name).id == experiment.id


@pytest.mark.parametrize("version", ["3.4.0", "3.12.2"])
@pytest.mark.parametrize("cut_short", [False, True])
def test_an_older_server_gets_a_whole_trace_also_after_a_write_was_cut_short(
    store, experiment, version, cut_short
):
    replies, trace_id = {"/version": (200, version)}, new_trace_id()
    with Proxy(store.address, answering(replies)) as proxy:
        old = through(proxy)
        if cut_short:
            replies |= dict.fromkeys(("/v1/traces", "traces.json", "delete-traces"), "refuse")
            with pytest.raises(MlflowRefused):
                record_turn(old, experiment.id, trace_id, TURN, AT, {"agent.eval": "run"})
            assert (store.info(trace_id).in_progress, store.info(trace_id).tags["agent.eval"]) == (
                True,
                "run",
            )
            replies.clear()
        assert record_turn(old, experiment.id, trace_id, TURN, AT, {"agent.eval": "run"})
        assert not record_turn(old, experiment.id, trace_id, TURN, AT, {"agent.eval": "run"})
        info = (trace := old.trace(trace_id)).info
    assert recorded_turn(trace) == TURN
    assert (info.state, info.tags["agent.eval"], info.metadata["mlflow.trace.session"]) == (
        "OK",
        "run",
        "c 1",
    )
    assert json.loads(info.metadata["mlflow.trace.tokenUsage"])["total_tokens"] == 10


def test_before_3_6_opentelemetry_is_named_as_what_the_server_cannot_do(store, experiment):
    with Proxy(store.address, answering({"/version": (200, "3.5.1")})) as proxy:
        assert "need MLflow 3.6 or later" in MlflowStore(proxy.url).describe()
        with pytest.raises(MlflowRefused, match=r"need MLflow 3\.6 or later"):
            log_unfinished(MlflowStore(proxy.url), experiment, AT)
    assert store.newest(experiment.id, 1) == []


def test_a_version_that_could_not_be_had_is_asked_for_again_and_reading_needs_none(store, experiment):
    replies = {"/version": "refuse"}
    with Proxy(store.address, answering(replies)) as proxy:
        behind = MlflowStore(proxy.url)
        assert behind.trace(log_turn(store, experiment)).spans
        with pytest.raises(MlflowUnavailable, match="let GET /version through"):
            log_turn(behind, experiment)
        replies.clear()
        assert behind.trace(log_turn(behind, experiment)).spans


@pytest.mark.main_job
@pytest.mark.parametrize("refusals", [0, 1])
def test_rated_traces_are_found_whether_or_not_the_server_can_filter_on_feedback(store, experiment, refusals):
    ids = log_turns(store, experiment, [AT, AT + 1, AT + 2])
    for each in (ids[0], ids[2]):
        store.add_assessment(each, THUMB)
    refusal = iter([(400, '{"error_code": "INVALID_PARAMETER_VALUE"}')] * refusals)
    with Proxy(
        store.address, lambda _, path: next(refusal, None) if "traces/search" in path else None
    ) as proxy:
        rated = "feedback.user_feedback IS NOT NULL"
        found = MlflowStore(proxy.url).infos_between(experiment.id, AT, AT + 9, rated, page=2)
        assert [info.id for info in found] == [ids[0], ids[2]]


@pytest.mark.main_job
def test_a_trace_of_todays_client_is_listed_once(store, experiment):
    head = TraceInfo(new_trace_id(), TraceLocation.from_experiment_id(experiment.id), AT, TraceState.OK)
    store.tracing.log_spans(experiment.id, [to_mlflow(head.trace_id, span("agent", at_ms=AT))])
    store.tracing.start_trace(head)  # the two requests of MLflow's exporter
    assert [info.id for info in store.infos_between(experiment.id, AT, AT + 1)] == [head.trace_id]


@pytest.mark.parametrize("limited", ["/", "traces.json", "assessments"])
def test_429_is_waited_out_and_is_never_the_traces_fault(store, experiment, limited):
    replies = {"/version": (200, "3.4.0")}  # so that the spans are a file
    with Proxy(store.address, answering(replies)) as proxy:
        trace_id = log_turn(through(proxy), experiment)
    refusals = iter([(429, '{"error": "slow down"}')] * 3)
    with Proxy(store.address, lambda _, path: next(refusals, None) if limited in path else None) as proxy:
        busy = through(proxy)
        assert busy.trace(trace_id).spans
        busy.add_assessment(trace_id, THUMB)
    assert (next(refusals, None), len(store.info(trace_id).assessments)) == (None, 1)


def test_429_that_does_not_end_is_an_outage_until_a_call_succeeds(store, experiment):
    trace_id, replies = log_turn(store, experiment), {"/traces": (429, "")}
    with Proxy(store.address, answering(replies)) as proxy:
        busy, began = MlflowStore(proxy.url, throttled_seconds=0.3), time.monotonic()
        for act in (lambda: busy.info(trace_id), busy.probe):
            with pytest.raises(MlflowUnavailable, match="too many requests"):
                act()
        assert time.monotonic() - began > 0.3
        replies.clear()
        busy.info(trace_id)
        busy.probe()


def test_a_host_name_that_the_server_does_not_allow_is_named_as_the_cause(mlflow_url):
    refusal = httpx.get(
        f"{mlflow_url}/api/2.0/mlflow/experiments/search", headers={"Host": "mlflow.mlflow:5000"}
    )
    with Proxy(mlflow_url, lambda *_: (refusal.status_code, refusal.text)) as proxy:
        advice = rf"add {proxy.url.removeprefix('http://')} to the server's --allowed-hosts"
        with pytest.raises(MlflowUnavailable, match=advice):
            MlflowStore(proxy.url).probe()


def test_a_sign_in_page_is_not_taken_for_a_stored_assessment(store, experiment):
    with (
        Proxy(store.address, answering({"assessments": (200, "<html>")})) as proxy,
        pytest.raises(MlflowRefused),
    ):
        MlflowStore(proxy.url).add_assessment(log_turn(store, experiment), THUMB)
