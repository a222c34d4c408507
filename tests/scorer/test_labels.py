"""A label and a judge's claims, from the scorer to every place that shows them."""

import json
import re
from enum import Enum
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.support import judge as says
from tests.support.browser import signed_in
from tests.support.days import DAY, START, shown
from tests.support.record import Record
from tests.support.runtime import rows, unconnected
from tests.support.scoring import replica, turn, verdict_on
from tests.support.traces import ANSWER, log_turn
from tracejury.db.queries import verdicts
from tracejury.db.tables import scoring
from tracejury.erasure import ERASED
from tracejury.erasure.forget import forget
from tracejury.errors import BadInput
from tracejury.export import export_verdicts
from tracejury.scorers.own.results import as_verdict
from tracejury.settings import load_settings
from tracejury.verdict import Status, Verdict
from tracejury_cli.views.summary import show_tallies
from tracejury_reporter.digest.outline import outline

TOPIC = "---\nlabels: [Stock prices, 배당, <b>other</b>]\n---\nWhat is the question about?"


@pytest.fixture(autouse=True)
def _scorers():
    Path("topic.md").write_text(TOPIC)
    Path("mine.py").write_text("def asker(turn):\n    return turn.question")


def exported(settings):
    export_verdicts(settings, Path("rows.jsonl"))
    return [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()]


def labelling(request):
    if "question about" not in request.system:
        return says.yes()
    return says.verdict("<B>other</B>" if "weather" in request.text else "stock prices", "So it reads.")


async def test_labels_are_counted_everywhere_and_never_rated(db, run, judge, store, experiment, capsys):
    judge.script = labelling
    ids = [log_turn(store, experiment, START + n) for n in range(2)]
    ids.append(log_turn(store, experiment, START + 2, question="How is the weather?"))
    summary, counts = await run(db=db, own_scorers=["topic.md"]), {"Stock prices": 2, "<b>other</b>": 1}

    said = summary.as_json()["scorers"]["topic"]
    assert (said["labels"], said["rate"], said["mean"], said["absent"]) == (counts, None, None, 0)
    assert (summary.judge.status, shown(store, ids[0])["topic"]) == ("ok", "Stock prices")
    assert "topic/mean" not in store.client.get_run(summary.run_id).data.metrics
    assert (await run(db=db, own_scorers=["topic.md"])).run_id is None  # a label is not owed again
    show_tallies(summary.tallies)
    assert re.findall(r"topic +(.+?) +(\d+)", capsys.readouterr().out) == [
        (k, str(n)) for k, n in counts.items()
    ]

    digest = outline(Record(db, experiment).digest(DAY), "en")
    assert "topic: Stock prices 2 · <b>other</b> 1" in digest.facts
    assert "topic" not in [each.scorer for each in digest.rates]
    with db.read() as connection:
        assert "topic" not in set(connection.scalars(sa.text("SELECT scorer FROM daily_scorers")))

    client = signed_in(db, experiment=experiment.name)
    assert '&lt;b&gt;other&lt;/b&gt;</th><td class="number">1<' in client.get(f"/?until={DAY}").text
    assert '<span class="badge">Stock prices</span>' in client.get(f"/review/{ids[0]}").text

    settings = load_settings(experiment=experiment.name, database_url=db.engine.url.render_as_string(False))
    assert [each["label"] for each in exported(settings) if each["label"]] == ["Stock prices"] * 2 + [
        "<b>other</b>"
    ]
    with db.write() as connection:
        verdicts.retract(connection, ids[0])
        assert "Stock prices" in set(connection.scalars(sa.text("SELECT label FROM verdict_history")))


def test_forget_erases_a_traces_label_and_no_other(sqlite):
    gone, kept = Record(sqlite).answers(2)
    with sqlite.write() as connection:
        connection.execute(
            scoring.verdicts.update().filter_by(scorer="relevance_to_query").values(label="loans")
        )
    runtime = unconnected(sqlite)
    forget(sqlite, runtime.settings, runtime.masker, "trace", gone)
    labels = {row.trace_id: row.label for row in rows(sqlite, scoring.verdicts) if row.label}
    assert labels == {gone: ERASED, kept: "loans"}


async def test_the_item_page_marks_the_claims(sqlite, run, judge, store, experiment):
    words = ANSWER.split()[0]
    claims = says.says(json.dumps({"claims": [{"claim": words, "quote": "", "finding": "unsupported"}]}))
    judge.script = lambda request: claims if "factual claims" in request.system else says.yes()
    trace_id = log_turn(store, experiment, START)
    await run(scorers_on=["faithfulness"])
    page = signed_in(sqlite, experiment=experiment.name).get(f"/review/{trace_id}").text
    assert f'<mark class="claim bad" title="Unsupported">{words}</mark>' in page
    assert shown(store, trace_id)["faithfulness"] is False


async def test_a_judge_gives_one_of_the_rubrics_labels_or_none(judge):
    for result, status in (("yes", Status.ERRORED), ("not assessable", Status.NOT_ASSESSABLE)):
        judge.script = lambda request, result=result: says.verdict(result, "")
        verdict = await verdict_on(replica(own_scorers=["topic.md"]), turn(), "topic")
        assert (verdict.status, verdict.label) == (status, None)
    assert "배당" in judge.requests[0].system


@pytest.mark.parametrize("labels", ["[one]", "[yes, no]", "", "[a, '']", "{a: b}"])
def test_a_rubrics_labels_must_be_names(labels):
    Path("topic.md").write_text(f"---\nlabels: {labels}\n---\nWhich?")
    with pytest.raises(BadInput, match=r"topic\.md"):
        replica(own_scorers=["topic.md"])


async def test_a_functions_label_is_masked():
    verdict = await verdict_on(
        replica(own_scorers=["mine.py:asker"]), turn(question="kim@example.com"), "asker"
    )
    assert (verdict.status, verdict.label[:7]) == (None, "[email:")


def test_text_that_names_no_status_is_a_label():
    assert as_verdict((" card\nloss ", "Why.")) == Verdict(reason="Why.", label="card loss")
    assert as_verdict(Enum("Topic", {"CARDS": "cards"}).CARDS).label == "cards"
    assert as_verdict(Enum("Topic", "loans").loans).label == "loans"
    assert (as_verdict("Yes.").status, as_verdict(Verdict(label="yes")).label) == (Status.PASSED, "yes")
    for wrong in ("", "x" * 61, "a\0", Verdict(Status.PASSED, label="a")):
        with pytest.raises(ValueError, match="label"):
            as_verdict(wrong)
