"""From the judge's reply to the marks that a reviewer sees."""

import json
import re

from tests.support.judge import says
from tests.support.scoring import replica, turn, verdict_on
from tracejury.db.tables.scoring import turns, verdicts

NAME = "faithfulness"
ANSWER = "Your order **has shipped**.\n\n- Returns are free <b>forever</b>\n- It comes by air"
CLAIMS = [
    {"claim": "Your order has shipped", "quote": "status: shipped", "finding": "supported"},
    {"claim": "Returns are free <b>forever</b>", "quote": "", "finding": "unsupported"},
    {"claim": "It comes by air", "quote": "Sent by air mail", "finding": "supported"},
]


async def test_the_item_page_marks_each_claim_and_never_shows_an_invented_quote(judge, record, client):
    judge.script = lambda request: says(json.dumps({"claims": CLAIMS}))
    asked = turn(answer=ANSWER, calls=[("get_order", {}, {"status": "shipped"})])
    verdict = await verdict_on(replica(scorers_on=[NAME]), asked, NAME)
    trace_id = record.disliked(faithfulness="failed")
    judged = verdicts.update().where(verdicts.c.scorer == NAME)
    with record.db.write() as connection:
        connection.execute(turns.update().values(answer=ANSWER))
        connection.execute(judged.values(details=verdict.details, judge_model="a-model"))

    page = client.get(f"/review/{trace_id}").text
    marks = re.findall(r'<mark class="claim (\w+)[^>]*>(.*?)</mark>', page, re.S)
    tones = {word: tone for tone, text in marks for word in re.findall(r"\w+", text)}
    assert (tones["shipped"], tones["Returns"]) == ("good", "bad")
    assert tones["air"] != "good"
    assert "air mail" not in page
    assert "<b>forever" not in page
