import html
import re
from datetime import timedelta

from tests.support.browser import signed_in
from tests.support.golden_results import golden_run
from tests.support.problems import listed, tool_failures
from tests.support.record import DAY
from tracejury.db.queries import golden
from tracejury.erasure import ERASED
from tracejury.erasure.rewriting import Clearing, blank_quotes
from tracejury_reporter.digest.markdown import to_markdown
from tracejury_reporter.digest.model import Digest
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.digest.slack import to_slack
from tracejury_reporter.review.filing import case_id


def form_of(client, path):
    hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', client.get(path).text)
    return {name: html.unescape(value) for name, value in hidden}


def post(client, path, **fields):
    return client.post(path, data=form_of(client, path) | fields)


def test_a_reviewer_takes_a_problem_from_the_front_page_to_a_passing_case(record):
    ids = tool_failures(record, "<b>refused", "<b>refused", "timed out")
    listed(record)
    client, path = signed_in(record.db), "/problems/1"
    front = client.get(f"/?until={DAY}").text
    assert front.index("&lt;b&gt;refused") < front.index('id="quality"')
    assert "도구 오류" in client.get(f"/problems?until={DAY}", headers={"Accept-Language": "ko"}).text

    earlier = form_of(client, path)
    assert "Quotes are down" in post(client, path, action="save", name="Quotes are down", owner="").text
    late = client.post(path, data=earlier | {"action": "save", "name": "Mine", "owner": ""})
    assert (late.status_code, 'value="Mine"' in late.text) == (409, True)
    assert "Problem 2 was merged" in post(client, "/problems/2", action="merge", into="1").text

    accepted = post(client, path, action="accept", **{f"example.{ids[0]}": "on"}).text
    assert ("in the draft" in accepted, "See the draft" in accepted) == (True, True)
    (case,) = record.read(golden.draft_cases, "reviewed")
    assert (case.question, case.grader) == ("Price of stock 0?", "tool_response_ok")
    record.write(golden.publish, "reviewed", "kim")
    assert "See the draft" not in client.get(path).text
    for night, (results, state) in enumerate([([True, False], "fails"), ([True], "passes")]):
        golden_run(record, {case_id(ids[0]): results}, set_name="reviewed", night=DAY + timedelta(night))
        assert f">{state}<" in client.get(path).text
    assert "It has not been seen" in post(client, path, action="resolve").text
    assert "Quotes are down" not in client.get(f"/?until={DAY}").text


def test_the_digest_leads_with_problems_and_erasure_reaches_their_titles(record):
    ids = tool_failures(record, "zebracorn is away", "zebracorn is away")
    for number in range(3):
        record.thumbs([record.answer(f"Question {number}")], False, "wombats are missing", user="u")
    listed(record)
    digest = record.digest()
    for text in (to_markdown(outline(digest, "en")), str(to_slack(outline(digest, "en"), {}))):
        assert text.index("wombats") < text.index("zebracorn") < text.index("numeric_grounding")
    stored = digest.model_dump(mode="json")
    blank_quotes(stored, Clearing(ERASED, record.scope().settings, frozenset(ids), pseudonyms={"u": "gone"}))
    assert not re.search("zebracorn|wombats", str(stored))
    assert [each.title() for each in Digest(**stored).problems] == ["Disliked", "Tool error: get_price"]
