import socket
from dataclasses import replace

import pytest
from mlflow.entities import TraceInfo, TraceLocation, TraceState
from mlflow.exceptions import MlflowException
from mlflow.tracing.trace_manager import InMemoryTraceManager

from tests.support.servers import free_port
from tests.support.traces import log_turn, log_turns
from tracejury.errors import BadInput
from tracejury.tracking.client import MlflowStore
from tracejury.tracking.store import MlflowUnavailable, NotInMlflow

T = 1_793_000_000_000


def test_paging_loses_nothing_while_traces_are_tagged_and_new_ones_arrive(store, experiment):
    times = [T + n for n in range(12)] + [T + 20] * 12 + [T + 30 + n for n in range(6)]
    expected = log_turns(store, experiment, times)
    seen = []
    for info in store.infos_between(experiment.id, T, T + 1000, page=5):
        seen.append(info.id)
        store.set_tag(info.id, "agent.review", "run")
        if len(seen) in (7, 15):
            log_turns(store, experiment, [T, T + 20, T + 20])
            expected += log_turns(store, experiment, [T + 500])
    assert len(seen) == len(set(seen))
    assert set(expected) <= set(seen)


def test_a_period_includes_its_start_and_not_its_end(store, experiment):
    ids = log_turns(store, experiment, [T - 1, T, T + 9, T + 10])
    assert [info.id for info in store.infos_between(experiment.id, T, T + 10)] == ids[1:3]


def test_an_id_stays_text_in_a_filter_and_in_a_url(store, experiment):
    real = log_turn(store, experiment)
    assert store.infos(experiment.id, [f"x', '{real}"]) == {}
    assert list(store.infos(experiment.id, [real, "tr-unknown", "'"])) == [real]
    with pytest.raises(NotInMlflow):
        store.info(f"x/../{real}")


def test_an_experiment_is_found_by_name_or_id_and_a_misspelt_one_gets_a_hint(store, experiment):
    assert store.experiment(experiment.id) == store.experiment(experiment.name) == experiment
    with pytest.raises(BadInput, match=f"no experiment .* Did you mean '{experiment.name}'"):
        store.experiment(experiment.name + "x")


def test_an_experiment_belongs_to_the_server_that_has_its_id_and_creation_time(store, experiment):
    assert store.has_experiment(replace(experiment, name="renamed since"))
    assert not store.has_experiment(replace(experiment, created_ms=experiment.created_ms + 1))
    assert not store.has_experiment(replace(experiment, id="987654321"))
    with pytest.raises(MlflowUnavailable):
        MlflowStore(f"http://127.0.0.1:{free_port()}").has_experiment(experiment)


def test_a_server_that_is_down_is_not_mistaken_for_a_missing_trace():
    with pytest.raises(MlflowUnavailable, match="connection refused") as raised:
        MlflowStore(f"http://me:hunter2@127.0.0.1:{free_port()}").trace("tr-1")
    assert "hunter2" not in str(raised.value)


def test_a_silent_server_is_given_up_on():
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(MlflowUnavailable, match="no answer"),
    ):
        MlflowStore(f"http://127.0.0.1:{silent.getsockname()[1]}", probe_seconds=0.3).experiment("any")


def test_a_tag_that_another_writer_adds_at_the_same_moment_is_no_failure(store, experiment, monkeypatch):
    trace_id, real = log_turn(store, experiment), store.client.set_trace_tag

    def loses_the_race(*arguments):
        if "agent.eval" in store.info(trace_id).tags:
            return real(*arguments)
        real(trace_id, "agent.eval", "theirs")
        raise MlflowException("(sqlite3.IntegrityError) UNIQUE constraint failed: trace_tags.key")

    monkeypatch.setattr(store.client, "set_trace_tag", loses_the_race)
    store.set_tag(trace_id, "agent.eval", "ours")
    assert store.info(trace_id).tags["agent.eval"] == "ours"


def test_a_trace_that_this_process_has_yet_to_send_is_not_in_mlflow(store, experiment):
    place, unsent = TraceLocation.from_experiment_id(experiment.id), InMemoryTraceManager.get_instance()
    unsent.register_trace(7, TraceInfo(f"tr-{7:032x}", place, T, TraceState.IN_PROGRESS))
    try:
        with pytest.raises(NotInMlflow):
            store.info(f"tr-{7:032x}")
    finally:
        unsent.pop_trace(7)


def test_an_address_copied_from_the_browser_is_corrected():
    with pytest.raises(BadInput, match=r"set it to http://127\.0\.0\.1:5000\.$"):
        MlflowStore("http://127.0.0.1:5000/#/experiments/1")
