import html
import re
from urllib.parse import urlsplit

import pytest

from tests.support.browser import TOKEN, signed_in, stranger
from tests.support.record import DAY
from tests.support.runtime import rows
from tracejury.catalog import Catalog
from tracejury.db.queries import crashes
from tracejury.db.queries.golden import draft_cases, history, load_version
from tracejury.db.tables.reviews import human_verdicts, reviews, unsaved_forms
from tracejury.db.tables.scoring import turns, verdicts
from tracejury.formats.crashes import Crash
from tracejury.scorers.catalog import default_scorers, optional_scorers
from tracejury.settings import load_settings
from tracejury_reporter.agreement import measure_agreement
from tracejury_reporter.web import page

MARKUP = '"></textarea><script>alert(1)</script>'


def form_in(reply):
    """What a browser would send of the page's text fields."""
    fields = re.findall(r'<input [^>]*?name="([^"]+)" value="([^"]*)"', reply.text)
    fields += re.findall(r'<textarea name="([^"]+)"[^>]*>\n(.*?)</textarea>', reply.text, re.S)
    # The revision belongs to the lone buttons, which are forms of their own.
    return {name: html.unescape(text) for name, text in fields if name not in ("revision", "onward")}


def send(client, seen, action, **typed):
    return client.post(urlsplit(str(seen.url)).path, data={**form_in(seen), "action": action, **typed})


def act(client, trace_id, action, **typed):
    return send(client, client.get(f"/review/{trace_id}"), action, **typed)


def test_two_reviewers_on_one_item_lose_no_work(either):
    trace_id = either.disliked()
    one, two = signed_in(either.db, "first"), signed_in(either.db, "second")
    seen = two.get(f"/review/{trace_id}")
    act(one, trace_id, "accept", expected_answer="71,500원", guidelines="theirs", owner="quant")
    seen = send(two, seen, "fails:relevance_to_query", guidelines="mine")  # this must not hide the conflict
    refused = send(two, seen, "accept")
    assert refused.status_code == 409
    assert "first changed this item" in refused.text
    assert "theirs" in refused.text.split('<form class="item"')[0].split("Guidelines")[1]
    assert either.read(draft_cases, "reviewed")[0].expectations.guidelines == ("theirs",)
    send(two, refused, "accept")
    (case,) = either.read(draft_cases, "reviewed")
    assert (case.expectations.expected_answer, case.expectations.guidelines) == ("71,500원", ("mine",))
    assert (case.approved_by, rows(either.db, reviews)[0].owner) == ("second", "quant")


def test_dropping_an_unsaved_case_saves_the_note_beside_it(record):
    client, trace_id = signed_in(record.db), record.disliked()
    seen = act(client, trace_id, "fails:relevance_to_query", guidelines="a first thought")
    after = send(client, seen, "revert", **{"note:relevance_to_query": "엉뚱한 답"})
    assert (after.status_code, form_in(after)["guidelines"]) == (200, "")
    assert [each.note for each in rows(record.db, human_verdicts)] == ["엉뚱한 답"]
    assert not rows(record.db, unsaved_forms)


def test_only_the_draft_that_was_shown_is_published(either):
    client, first, second = signed_in(either.db), either.disliked("하나"), either.disliked("둘")
    act(client, first, "accept", expected_tools="get_price", expected_arguments="ticker=005930")
    seen = client.get("/review/draft")
    act(client, second, "accept", grader="numeric_grounding")
    refused = send(client, seen, "")
    assert (refused.status_code, either.read(history, "reviewed")) == (409, [])
    assert "Published reviewed version 1" in send(client, refused, "").text
    assert "Published reviewed version 1" in send(client, refused, "").text  # sent twice
    assert [each.question for each in either.read(load_version).cases] == ["하나", "둘"]

    assert act(client, first, "reopen").status_code == 422
    act(client, first, "accept", question="하나, 다시")
    changed = client.get("/review/draft")
    assert '<del class="bad">하나</del> <ins class="good">하나, 다시</ins>' in changed.text
    send(client, changed, "")
    case = either.read(load_version).cases[0]
    assert (case.question, case.expectations.expected_arguments) == (
        "하나, 다시",
        {"get_price": ({"ticker": "005930"},)},
    )


def test_a_case_that_is_refused_changes_nothing_and_keeps_what_was_typed(record, client):
    trace_id = record.disliked("[phone:abcdefghij]로 보내줘")
    fine = {"question": "010-0000-1234로 보내줘", "expected_answer": "네"}
    for typed, cause in [
        ({"expected_answer": "네"}, "[phone:abcdefghij] stands for masked"),
        ({**fine, "guidelines": "[email:abcdefghij]"}, "[email:abcdefghij] stands for masked"),
        ({**fine, "question": " "}, "no question"),
        ({**fine, "expected_answer": ""}, "Any answer would pass"),
        ({**fine, "expected_arguments": "{"}, "arguments cannot be read"),
        ({**fine, "grader": "cite_f1"}, "needs expected sources"),
        ({**fine, "grader": "latency_ms"}, "cannot grade"),
        ({**fine, "category": "nothing"}, "no category"),
        ({**fine, "set": "a/b"}, "cannot name a golden set"),
    ]:
        reply = act(client, trace_id, "accept", **typed)
        assert (reply.status_code, cause in reply.text) == (422, True), cause
        assert form_in(reply)["expected_answer"] == typed["expected_answer"]
        korean = client.get(reply.url, headers={"Accept-Language": "ko-KR,en;q=0.8"}).text
        assert not re.search(r"[a-z]+ [a-z]+ [a-z]+", re.search(r'role="alert">\s*<p>(.*?)</p>', korean)[1])
        send(client, reply, "revert")
    assert not rows(record.db, reviews)
    act(client, trace_id, "accept", **fine)
    assert record.read(draft_cases, "reviewed")[0].question == fine["question"]  # as written
    act(client, trace_id, "reopen")
    assert not record.read(draft_cases, "reviewed")


def test_verdicts_feed_agreement_and_typed_text_is_masked(record, client):
    trace_id = record.disliked(compliance="not_assessable")
    shown = act(
        client, trace_id, "fails:relevance_to_query", **{"note:relevance_to_query": "call 010-1234-5678"}
    ).text
    shown += act(client, trace_id, "assign", owner="someone@example.com").text
    stored = f"{rows(record.db, human_verdicts)} {rows(record.db, reviews)}"
    assert re.search(r"\[phone:.*\[email:", stored)
    assert not re.search("1234-5678|someone@", stored + shown)
    agreement = record.read(measure_agreement, record.experiment, DAY, DAY)
    assert agreement.reviewers["relevance_to_query"].only_people_failed == 1
    for action in ("passes:compliance", "passes:nothing", "propose:numeric_grounding"):
        assert act(client, trace_id, action).status_code == 422


def test_a_decision_leads_to_the_next_item_of_the_same_filter(record, client):
    third, _, second, first = (record.disliked(reason=each) for each in ("길어요", None, "길어요", "길어요"))
    filtered = "?category=readability"
    reply = client.post(
        f"/review/{second}{filtered}&at=1", data={**form_in(client.get("/review")), "action": "turn_down"}
    )
    assert reply.url.path == f"/review/{third}"
    assert client.get(f"/review/next{filtered}&after={third}&back=1").url.path == f"/review/{first}"
    assert client.get(f"/review/next{filtered}&after={third}").url.path == "/review"


def test_answers_that_leave_the_queue_with_a_turned_down_one_are_counted_and_listed(record, client):
    *alike, shown = record.answers(3, "사도 돼?", compliance="failed")
    reply = act(client, shown, "turn_down")
    assert "2 failed answers like it left the queue too" in reply.text
    assert "2 failed answers are left out" in client.get("/review").text
    listed = client.get(html.unescape(re.search(r'href="([^"]+left_out[^"]+)"', reply.text)[1])).text
    assert set(re.findall(r'href="/review/(tr-\w+)', listed)) == set(alike)


def test_a_form_from_before_a_change_of_name_saves_nothing_and_comes_back_with_its_text(record, client):
    seen = client.get(f"/review/{record.disliked()}")
    client.post("/sign-in", data={"token": TOKEN, "name": "another"})
    refused = send(client, seen, "accept", expected_answer="71,500원", owner="someone@example.com")
    assert refused.status_code == 403
    assert form_in(client.post(seen.url, data=form_in(refused)))["expected_answer"] == "71,500원"
    assert not rows(record.db, reviews)
    assert "someone@" not in str(rows(record.db, unsaved_forms))


def test_an_item_that_crashed_says_where_and_why(record, client):
    trace_id = record.disliked()
    record.write(crashes.add, trace_id, Crash("TimeoutError", "no reply", "get_price"))
    assert re.search("Crashed in get_price.*TimeoutError: no reply", client.get(f"/review/{trace_id}").text)


def test_every_built_in_scorer_is_explained():
    texts, settings = Catalog(page.__file__, "en").texts, load_settings()
    built_in = {each.name for each in (*default_scorers(settings), *optional_scorers(settings))}
    assert {key.removeprefix("about_") for key in texts if key.startswith("about_")} == built_in


def test_a_script_acts_with_the_bearer_token_alone(record):
    headers = {"Authorization": f"Bearer {TOKEN}", "X-Reviewer": "nightly"}
    stranger(record.db).post(f"/review/{record.disliked()}", data={"action": "turn_down"}, headers=headers)
    assert [(each.status, each.reviewer) for each in rows(record.db, reviews)] == [("turned_down", "nightly")]


@pytest.mark.parametrize("language", ["en", "ko"])
def test_nobodys_text_is_markup(record, language):
    client = signed_in(record.db, MARKUP, language=language)
    trace_id = record.disliked(MARKUP, MARKUP)
    steps = [{"kind": "tool_result", "name": MARKUP, "content": {MARKUP: MARKUP}, "error": MARKUP}]
    context = {"steps": steps, "history": [{"role": "user", "content": MARKUP}]}
    figures = [{"text": MARKUP, "start": 0, "supported": True, "source": MARKUP, "formula": None}]
    with record.db.write() as connection:
        connection.execute(turns.update().values(answer=MARKUP, context=context))
        connection.execute(verdicts.update().values(reason=MARKUP, details={"figures": figures}))
    replies = [
        client.get("/review", params={"decided": trace_id}),
        client.get("/review", params={"owner": MARKUP}),
    ]
    for action in ("fails:relevance_to_query", "propose:relevance_to_query", "assign"):
        replies.append(act(client, trace_id, action, guidelines=MARKUP, owner=MARKUP))
    act(client, trace_id, "accept", guidelines=MARKUP)
    replies += [client.get(f"/review/{each}") for each in (trace_id, "draft", "calibration")]
    for reply in replies:
        assert reply.status_code == 200
        assert "<script>" not in reply.text
        assert "&lt;script&gt;" in reply.text.split("<main")[1]


def test_pages_with_nothing_to_show_say_so(sqlite, client, request):
    assert "Nothing has been scored yet" in client.get("/review").text
    record = request.getfixturevalue("record")
    assert "Nothing to review" in client.get("/review").text
    record.thumbs(["tr-unfetched"], False, "틀려요")
    assert "once its day is scored" in client.get("/review/tr-unfetched").text
    for path, status in {
        "/tr-unknown": 404,
        "?day=soon": 400,
        "?status=odd": 400,
        "?experiment=other": 400,
    }.items():
        assert client.get(f"/review{path}").status_code == status


def test_a_trace_id_with_slashes_can_be_reviewed(record, client):
    trace_id = record.disliked(ids=["trace:/catalog.schema.prefix/0af7"])
    link = re.search(r'href="(/review/trace[^"]+)"', client.get("/review").text)[1]
    seen = client.get(html.unescape(link))
    assert seen.status_code == 200
    assert send(client, seen, "turn_down").status_code == 200
    assert [each.trace_id for each in rows(record.db, reviews)] == [trace_id]
    assert client.get("/review/").url.path == "/review"
