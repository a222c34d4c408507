import html
import json

import pytest
from markdown_it import MarkdownIt

from tests.support.slack import breach, text_objects, words
from tracejury.categories import BUILT_IN
from tracejury_cli.views.reporting import show_digest
from tracejury_reporter.delivery.sender import to_message
from tracejury_reporter.digest.markdown import to_markdown
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.digest.slack import to_slack
from tracejury_reporter.digest.wording import Wording

MARKUP = "<!channel> *a* & b _c_ `d` [red]e[/red] [f](g) <b> :smile: {count} ~~h~~ | &lt;"


@pytest.fixture
def marked_up(record):
    record.fetched()
    record.disliked(f"# {MARKUP}", f"{MARKUP}\n\n- \x1b[2Jnext")
    return outline(record.digest(), "en")


def test_users_words_stay_text_in_slack(marked_up):
    message = to_slack(marked_up, {})
    assert html.escape(MARKUP, quote=False) in words(message, "plain_text")
    assert "<!channel>" not in json.dumps(message)
    assert "*a*" not in words(message, "mrkdwn")
    assert all(each.get("verbatim") or each["emoji"] is False for each in text_objects(message))


def test_users_words_stay_text_in_markdown(marked_up):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(to_markdown(marked_up))
    assert f"<li>Reason: “{html.escape(MARKUP)} - [2Jnext”</li>" in page
    assert f"“# {html.escape(MARKUP)}”" in page
    assert "<td>numeric_grounding</td>" in page


def test_users_words_stay_text_in_the_terminal(marked_up, capsys):
    show_digest(marked_up)
    printed = capsys.readouterr().out
    assert f"Reason: “{MARKUP} - [2Jnext”" in printed
    assert "\x1b" not in printed


def test_a_thousand_dislikes_fit_slack_and_nats(record):
    record.fetched()
    scorers = {f"own_scorer_number_{n}": "failed" for n in range(80)}
    record.answer(**scorers)
    asked = record.answers(1000, lambda n: f"{n} " + "질문<&>😀" * 40)
    record.thumbs(asked, False, "너무 길어요 &&&&😀" * 60)
    settings = {
        "reporter_url": "http://127.0.0.1:8401/",
        "slack_mentions": {"Agent": "S0123", "data": "U0456"},
    }
    digest = record.digest(**settings)
    for language, rest in (("en", "and {} more"), ("ko", "외 {}건")):
        message = to_slack(outline(digest, language), record.scope(**settings).settings.slack_mentions)
        assert breach(message) is None
        markup = words(message, "mrkdwn")
        assert any(rest.format(1000 - shown) in markup for shown in range(3, 9))
        assert "<http://127.0.0.1:8401/digests/2026-10-26?experiment=advisor|" in markup
        assert f"<http://127.0.0.1:8401/review/{digest.dislikes[0].trace_id}|" in markup
        assert "<!subteam^S0123>" in markup
        assert "U0456" not in markup
    published = to_message(digest, 2**20)
    carried = json.loads(published)
    assert 2**19 < len(published) < 2**20 - 200
    assert len(carried["dislikes"]) + carried["left_out"]["dislikes"] == carried["dislike_count"] == 1000
    assert json.loads(to_message(digest, 2000))["too_large"]


def test_without_the_reporter_s_address_links_lead_to_mlflow(marked_up):
    assert "<http://127.0.0.1:5000/#/experiments/7/traces?selectedEvaluationId=tr-" in words(
        to_slack(marked_up, {})
    )


def test_every_built_in_category_has_a_name():
    assert {f"category_{name}" for name in BUILT_IN} <= set(Wording("en").texts)
