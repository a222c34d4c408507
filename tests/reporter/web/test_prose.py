import json
import re

import pytest
from markupsafe import Markup

from tracejury.db.queries.turns import CUT
from tracejury_reporter.review.marks import marked
from tracejury_reporter.web.desk.prose import prose
from tracejury_reporter.web.desk.results import columns, unfolded


def shown(answer, *figures):
    pieces = marked(answer, [{"text": each, "start": answer.index(each)} for each in figures])
    return prose(pieces, lambda _, text: Markup("<mark>%s</mark>") % text).replace("\n", "")


@pytest.mark.parametrize(
    ("answer", "figures", "part"),
    [
        ("**5%**입니다", ["5%"], "<strong><mark>5%</mark></strong>입니다"),
        ("**삼성전자(005930)**는", [], "<strong>삼성전자(005930)</strong>는"),
        ("**71,500**원", ["71,500**원"], "<strong><mark>71,500</mark></strong><mark>원</mark>"),
        ("a|b\n-|-:\nx|7.3", ["7.3"], '<td class="number"><mark>7.3</mark></td>'),
        ("## 요약\n- `12.5`", ["12.5"], "<h3>요약</h3><ul><li><code><mark>12.5</mark></code>"),
        ("2026. 10. 26. 기준 3%", ["3%"], "<p>2026. 10. 26. 기준 <mark>3%</mark></p>"),
        ("- 10. 26. 마감", [], "<li>10. 26. 마감</li>"),
        ("1. 첫째\n7. 일곱째", [], '<li value="7">일곱째'),
        ("a|b\n-|-\nx|y|9.9%", ["9.9%"], "x|y|<mark>9.9%</mark>"),
        (">" * 120 + " 6%", ["6%"], "<mark>6%</mark>"),
        ("```연 7%\nx\n```", ["7%"], "연 <mark>7%</mark></p><pre>x"),
        ('[a](https://example.com/%ED%95%9C "연 8%")', ["8%"], "/한</a> (연 <mark>8%</mark>)"),
        ("2*30*4 = 240", ["30"], "2*<mark>30</mark>*4 = 240"),
        ("[1]: https://example.com/a", [], "[1]: https://example.com/a"),
        (
            "[7%](https://example.com/88)",
            ["7%", "88"],
            '<mark>7%</mark> <a class="small" href="https://example.com/88"',
        ),
    ],
)
def test_markdown_is_rendered_with_its_figures_marked_and_nothing_dropped(answer, figures, part):
    assert part in shown(answer, *figures)


def test_an_answer_brings_no_markup_and_loads_nothing():
    html = shown(
        '<b onclick="x">1</b> ![chart](https://example.com/a.png "2") '
        '[a](javascript:x) \U000f0009\n\n```"><i>\n3\n```',
        *"123",
    )
    assert set(re.findall(r"<(\w+)", html)) == {"p", "mark", "a", "pre"}
    assert re.findall(r'href="([^"]*)"', html) == ["https://example.com/a.png"]


def test_a_cut_result_is_read_as_far_as_it_is_whole():
    rows = [{"name": "삼성전자", "close": 71500}, {"name": "LG전자", "close": 98200}]
    text = json.dumps({"rows": rows})
    assert columns(unfolded({"text": text})["text"]["rows"]) == ["name", "close"]
    assert unfolded(text[: text.index("200")] + CUT) == {"rows": [rows[0], {"name": "LG전자"}]}
    assert unfolded(text[: text.index("LG") + 1] + CUT) == {"rows": [rows[0], {"name": "L…"}]}
    for plain in ("[doc_3] says so", "[1] says so", "[2024 report] and so on" + CUT, "[{'a': 1}, {" + CUT):
        assert unfolded(plain) == plain.replace(CUT, "…")
