from tests.support.traces import ANSWER, QUESTION, log_raw, log_turn, span
from tracejury.settings import load_settings
from tracejury_scorer.health import check_scorers, check_traces


def test_doctor_warns_when_most_traces_are_unread_and_its_path_mends_them(store, experiment, monkeypatch):
    monkeypatch.setattr("tracejury_scorer.health.open_store", lambda settings: store)
    log_turn(store, experiment)
    for _ in range(2):
        log_raw(store, experiment, [span("chat", inputs={"question": QUESTION}, outputs={"card": ANSWER})])
    level, said = check_traces(load_settings(experiment=experiment.name))
    assert (level, "2 of 3" in said, 'answer_path = "root.outputs.card"' in said) == ("note", True, True)
    assert check_traces(load_settings(experiment=experiment.name, answer_path="root.outputs.card"))[0] == "ok"


def test_doctor_suggests_faithfulness_for_an_agent_with_tools_until_it_is_decided(
    store, experiment, monkeypatch
):
    def suggests(**settings):
        return "faithfulness" in check_traces(load_settings(experiment=experiment.name, **settings))[1]

    monkeypatch.setattr("tracejury_scorer.health.open_store", lambda settings: store)
    log_raw(store, experiment, [span("chat", inputs={"question": QUESTION}, outputs=ANSWER)])
    assert not suggests()
    log_turn(store, experiment)
    assert suggests()
    assert not suggests(scorers_on=["faithfulness"])
    assert not suggests(scorers_off=["faithfulness"])


def test_doctor_names_the_scorers_of_conversations_too():
    _, names = check_scorers(load_settings(scorers_on=["user_frustration"]))
    assert {"numeric_grounding", "user_frustration"} <= set(names.split(", "))
